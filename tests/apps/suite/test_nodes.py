"""The suite on several hosts, here loopback addresses. tests/apps/nodes runs all its scenarios."""

import unittest
from xml.etree import ElementTree

from suites import MISTAKEN, SuiteTest

A, B, C, D = (f"127.0.0.{number}" for number in range(2, 6))


class Nodes(SuiteTest):
    def choice(self, *options):
        """The first failure stops the suite, which then lists the rest."""
        suite = self.suite("--max-failures", 1, *options, MISTAKEN, "variable")
        self.only_failure(suite, "wrong result")
        chosen = [" ".join(each["inject"]) for each in suite.scenarios if each["group"] == "nodes"]
        return chosen, " ".join(suite.results["programs"][0]["notes"])

    def test_the_scenarios_follow_the_hosts_and_the_redundancy(self):
        chosen, notes = self.choice("--host", f"{A},{B},{C},{D}", "--redundancy", "rs:2")
        self.assertEqual((len(chosen), notes), (9, ""))
        self.assertLessEqual({f"node:host={A},epoch=2", f"partition:host={D},epoch=2"}, set(chosen))
        self.assertIn(f"node:host={D},epoch=2 node:host={A},point=respawn.started", chosen)
        self.assertIn(f"node:host={A}+{B}+{C},point=flush.published", chosen[-1])

        chosen, notes = self.choice("--host", f"{A},{B}")
        self.assertEqual(len(chosen), 6)
        self.assertRegex(notes, "No second node is lost.*fall back to disk is not tested")

        chosen, notes = self.choice("--host", f"{A},{B}", "--redundancy", "none")
        self.assertEqual([specs.split()[-1] for specs in chosen], [f"node:host={A},point=flush.published"])
        self.assertIn("cannot survive a node's loss in memory", notes)

    def test_the_reports_name_a_lost_node_and_a_fall_back(self):
        faults = ("--inject", "delay:rank=all,epoch=2,for=60s", "--inject", f"node:host={B},point=flush.published")
        suite = self.suite(*faults, "--host", f"{A},{B}", "--redundancy", "none", MISTAKEN, "none", "verbose")
        self.assert_passed(suite)
        self.assertEqual([(each["hosts"], each["fell_back"]) for each in suite.scenarios[0]["faults"]], [([B], True)])
        self.assertRegex(suite.stdout, r"passed +inject .* 1 node ")
        self.assertIn(f"Lost {B}, and went back to the disk.", (suite.folder / "index.html").read_text())
        self.assertEqual(ElementTree.parse(suite.folder / "junit.xml").getroot().get("tests"), "2")

    def test_files_are_with_the_results_if_a_host_is_another_machine(self):
        hosts = ("--launch-agent", "sh -c 'exec \"$@\"'", "--iface", "lo", "--host", "East,west")
        check = ("--check", "echo {dir} > where")
        suite = self.suite("--inject", "node:host=EAST,epoch=2", *hosts, *check, MISTAKEN, "none", "files={dir}")
        self.assert_passed(suite)
        self.assertEqual((self.folder / "where").read_text(), f"{suite.folder}/scratch/1/run/dir\n")
        self.assertFalse((suite.folder / "scratch").exists())


if __name__ == "__main__":
    unittest.main()
