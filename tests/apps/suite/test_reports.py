"""The reports, the repeat command and what is kept of a failure."""

import json
import os
import unittest
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

from suites import MISTAKEN, ONE_KILL, SuiteTest

NASTY = b"<script>&\"'$(touch x)`\\ \x1b[31m\x01\xff\xc3\xa9]]>"
SHOWN = "<script>&\"'$(touch x)`\\\\ \\x1b[31m\\x01\\xffé]]>"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def count(self, kind):
        return sum(attributes.get("class") == kind for _, attributes in self.elements)


def shape(value):
    if isinstance(value, dict):
        return {key: shape(each) for key, each in value.items()}
    if isinstance(value, list):
        return [shape(each) for each in value[:1]]
    return "number" if type(value) in (int, float) else type(value).__name__


class Reports(SuiteTest):
    def test_any_bytes_stay_text_in_every_report_and_in_the_repeat_command(self):
        arguments = ("variable", "echo", os.fsdecode(b"label=" + NASTY), "\uffff\n")
        suite = self.suite("--max-failures", 1, "-n", 2, MISTAKEN, *arguments, input="one\ntwo\n")
        failure = self.only_failure(suite, "wrong result")
        self.assertTrue(bytes(failure["difference"]["got"]).startswith(NASTY))
        self.assertEqual(bytes(suite.results["programs"][0]["command"][5]), b"label=" + NASTY)
        self.assertIn("expected: " + SHOWN, suite.stdout)
        self.assertIn(f"\n    {failure['repeat']}\n", suite.stdout)
        self.assertNotIn("\x1b", suite.stdout + suite.stderr)

        junit = ElementTree.parse(suite.folder / "junit.xml").getroot()
        totals = [int(junit.get(key)) for key in ("tests", "failures", "errors", "skipped")]
        self.assertEqual(totals, [len(suite.scenarios) + 1, 1, 0, len(suite.scenarios) - 1])
        self.assertEqual(len(junit.findall(".//skipped")), totals[3])
        self.assertIn(SHOWN, junit.find(".//failure").text)

        page = Page(suite.folder / "index.html")
        self.assertIn("expected: " + SHOWN, page.text)
        self.assertIn(failure["repeat"], page.text)
        for tag, attributes in page.elements:
            self.assertNotIn(tag, ("script", "link", "img", "iframe"))
            self.assertTrue(attributes.get("href", "#").startswith("#"))

        again = self.only_failure(self.paste(failure["repeat"]), "wrong result")
        self.assertEqual((again["difference"], again["difference"]["place"]), (failure["difference"], "rank 0, line 3"))
        self.assertEqual(sorted(os.listdir(self.folder)), ["fault-suite-1", "fault-suite-2"])

    def test_a_failure_keeps_its_folder_and_results_json_keeps_its_format(self):
        suite = self.suite(*ONE_KILL, "-n", 2, MISTAKEN, "variable", "result={dir}/out", "verbose")
        kept = self.folder / self.only_failure(suite, "wrong result")["folder"]
        self.assertEqual(sorted(os.listdir(kept)), ["dir", "expected.stdout", "report.json", "stderr", "stdout"])
        self.assertEqual(os.listdir(kept / "dir"), ["out"])
        sample = json.loads((Path(__file__).parent / "samples/results-format-1.json").read_text())
        self.assertEqual((suite.results["format"], shape(suite.results)), (1, shape(sample)))

    def test_the_page_has_a_lane_for_each_rank_and_stays_small_for_a_long_run(self):
        kills = [word for epoch in range(1, 101) for word in ("--inject", f"kill:rank=1,epoch={epoch * 10}")]
        suite = self.suite(*kills, "-n", 2, MISTAKEN, "none", "steps=4000")
        self.assert_passed(suite)
        page = Page(suite.folder / "index.html")
        self.assertEqual((page.text.count("rank 1"), page.count("died"), page.count("recovery")), (2, 41, 41))
        self.assertIn("40 of 100 faults", page.text)
        self.assertLess((suite.folder / "index.html").stat().st_size, 40_000)

    def test_no_folder_of_the_users_is_written_over(self):
        (self.folder / "fault-suite-1").mkdir()
        (self.folder / "fault-suite-1/index.html").write_text("mine")
        self.assertEqual(self.suite("true").folder.name, "fault-suite-2")
        refused = self.suite("--results", "fault-suite-1", "true")
        self.assertEqual((refused.status, refused.stdout), (1, ""))
        self.assertIn("--results fault-suite-1 is not empty", refused.stderr)
        self.assertEqual((self.folder / "fault-suite-1/index.html").read_text(), "mine")
        self.assertEqual(self.suite("--results", "a/b/", "true").folder, self.folder / "a/b")


if __name__ == "__main__":
    unittest.main()
