"""Which scenarios a program gets, and how the suite ends."""

import os
import pty
import re
import select
import signal
import subprocess
import time
import unittest

import jobs
from suites import MISTAKEN, ONE_KILL, SuiteTest

GROUPS = {"epochs", "start", "calls", "commit", "recovery", "several", "end", "storm", "resume"}


def specs_of(suite):
    return [spec for scenario in suite.scenarios for spec in scenario["inject"]]


class Choice(SuiteTest):
    def test_a_correct_program_passes_everything_and_every_fault_happens(self):
        suite = self.suite("-n", 3, MISTAKEN, "none", "verbose", "polls", "say={dir}")
        self.assert_passed(suite)
        self.assertEqual({scenario["group"] for scenario in suite.scenarios}, GROUPS)
        for scenario in suite.with_verdict("passed"):
            self.assertTrue(scenario["faults"] or scenario["resumed_epoch"], scenario)
        specs = specs_of(suite)
        expected = {f"kill:rank={rank},epoch={epoch}" for rank in range(3) for epoch in (1, 2, 4)}
        self.assertLessEqual(expected | {"kill:rank=all,epoch=2", "kill:rank=0+1,epoch=2"}, set(specs))
        traced = jobs.mpirun("--trace", MISTAKEN, "none", "polls").report["trace"]["ranks"][0]["calls"]
        self.assertEqual(set(re.findall(r"call=(\w+)", " ".join(specs))), set(traced))
        self.assertRegex(" ".join(specs), r"call=MPI_Test,count=1\b")
        steps = re.findall(r"`((?:commit|recovery|respawn)\.\w+)` \|", (jobs.SOURCE / "docs/faults.md").read_text())
        self.assertEqual(set(re.findall(r"point=([\w.]+)", " ".join(specs))), {*steps, "flush.published"})
        self.assertEqual(sorted(os.listdir(suite.folder)), ["index.html", "junit.xml", "results.json"])

    def test_one_rank_with_files_of_its_own_and_many_kinds_of_call(self):
        suite = self.suite(MISTAKEN, "none", "files={dir}", "calls")
        self.assert_passed(suite)
        self.assertIn("--resume is not tested", suite.stdout)
        self.assertEqual(len([each for each in suite.scenarios if each["group"] == "calls"]), 32)
        self.assertGreater(len(set(re.findall(r"call=(\w+)", " ".join(specs_of(suite))))), 34)

    def test_many_ranks_are_sampled_with_the_first_of_each_section(self):
        suite = self.suite("--max-failures", 1, "-n", 19, MISTAKEN, "variable", ":", "-n", 5, MISTAKEN, "variable")
        ranks = {int(rank) for rank in re.findall(r"rank=(\d+),epoch=4", " ".join(specs_of(suite)))}
        self.assertEqual(len(ranks), 16)
        self.assertLessEqual({0, 19, 23}, ranks)
        self.assertIn("Only 16 of the ranks", suite.stdout)

    def test_a_fault_that_never_fires_is_not_a_pass(self):
        suite = self.suite("--inject", "kill:rank=0,epoch=99", MISTAKEN, "none")
        self.assertEqual((suite.status, suite.scenarios[0]["verdict"]), (3, "not reached"))
        self.assertIn("kill:rank=0,epoch=99 never fired", suite.stdout)

    def test_a_resumed_job_must_print_its_prologue_and_a_true_tail(self):
        kill = ("--inject", "delay:rank=0,epoch=2,for=60s", "--inject", "kill:rank=job,point=flush.published", "-n", 2)
        self.assert_passed(self.suite(*kill, jobs.program("chatter"), 5))
        failure = self.only_failure(self.suite(*kill, MISTAKEN, "variable", "verbose", "say=hello"), "wrong result")
        self.assertEqual(failure["difference"]["place"], f"rank 0, line {2 * failure['resumed_epoch'] + 2}")


class Endings(SuiteTest):
    def start(self, *arguments, **options):
        command = [jobs.MPIRUN, "--fault-suite", *map(str, arguments)]
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        process = self.enterContext(
            subprocess.Popen(command, cwd=self.folder, env=os.environ | self.env, text=True, **options)
        )
        self.addCleanup(process.kill)
        return process

    def test_what_the_budget_leaves_out_is_said_and_is_no_pass(self):
        suite = self.suite("--budget", "300ms", "sleep", 100)
        self.assertEqual((suite.status, suite.reference["verdict"]), (3, "not run"))
        self.assertRegex(suite.stdout, "not run: the --budget was used up(.|\n)*INCOMPLETE: 0 passed")

    def test_sigint_leaves_nothing_behind_and_gives_the_table_of_the_most_varied_scenarios(self):
        # The twelfth check comes after the two runs without faults and one scenario of each group.
        check = "echo >> checks; test $(wc -l < checks) -lt 12 || { echo $$ > pid; mv pid waiting; exec sleep 100; }"
        process = self.start("--check", check, "--timeout", 60, "-n", 2, MISTAKEN, "none")
        while not (self.folder / "waiting").exists():
            self.assertIsNone(process.poll())
            time.sleep(0.01)
        sleeper = os.pidfd_open(int((self.folder / "waiting").read_text()))
        self.addCleanup(os.close, sleeper)
        process.send_signal(signal.SIGINT)
        stdout, stderr = process.communicate(timeout=60)
        suite = self.read(process.returncode, stdout, stderr)
        self.assertEqual(suite.status, 130)
        self.assertTrue(select.select([sleeper], [], [], 0)[0])
        run = [each["group"] for each in suite.scenarios if each["verdict"] != "not run"]
        self.assertEqual(sorted(run), sorted(GROUPS))
        self.assertRegex(stdout, r"\n  passed +epochs (.|\n)*\n\d+ not run: the suite got signal 2")

    def test_a_terminal_is_never_read_and_gets_a_live_line(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        self.env["TERM"] = "xterm"
        process = self.start(*ONE_KILL, "-n", 2, MISTAKEN, "none", "echo", stdin=theirs, stderr=theirs)
        process.communicate(timeout=60)
        self.assertEqual(process.returncode, 0)
        shown = b""
        while not shown.endswith(b"\r\x1b[K"):
            shown += os.read(ours, 4096)
        self.assertRegex(shown, rb"\r\[\d+ s\] mistaken 1/1, 0 failed: ")
        self.assertNotIn(b"\n", shown)

    def test_a_pipe_that_stays_open_holds_up_no_program_that_does_not_read_it(self):
        process = self.start(*ONE_KILL, "-n", 2, MISTAKEN, "none", stdin=subprocess.PIPE)
        self.assertEqual(process.wait(timeout=60), 0)


if __name__ == "__main__":
    unittest.main()
