"""The options that shape a verdict, and those that go on to every run."""

import os
import unittest

import jobs
from suites import MISTAKEN, ONE_KILL, SuiteTest

TWO = (*ONE_KILL, "-n", 2, MISTAKEN)


class Ignoring(SuiteTest):
    def test_ignored_lines_are_left_out_and_the_others_still_count(self):
        self.assert_passed(self.suite("--ignore", "^x", "--ignore", r"^pid\s\d[\d.]*$", *TWO, "none", "noisy"))
        failure = self.only_failure(self.suite("--ignore", "pid", *TWO, "variable", "noisy"), "wrong result")
        self.assertEqual(failure["difference"]["place"], "rank 0, line 2")

    def test_ignoring_everything_gets_a_warning(self):
        self.assertIn("a wrong result would pass", self.suite("--ignore", "result", *TWO, "none").stdout)


class Files(SuiteTest):
    def test_a_file_is_found_in_the_scratch_folder_the_working_directory_and_wdir(self):
        (self.folder / "sub").mkdir()
        for options, written in (
            (["--compare", "{dir}/out"], "{dir}/out"),
            (["--compare", "out"], "{dir}/out"),
            (["--compare", "out", "--compare", "./out"], "out"),
            (["--compare", "out", "-wdir", "sub"], "out"),
            (["--compare", "sub/out", "-wdir", "sub"], "out"),
            (["--compare", "out", "-wdir", "{dir}"], "out"),
        ):
            with self.subTest(options):
                self.assert_passed(self.suite(*options, *TWO, "none", f"result={written}"))
                failure = self.only_failure(self.suite(*options, *TWO, "variable", f"result={written}"), "wrong result")
                self.assertRegex(failure["difference"]["place"], r"out, line 2 \(byte 1\d\)")
                (kept,) = [path for path in (self.folder / failure["folder"]).rglob("*out") if "std" not in path.name]
                self.assertEqual(kept.read_text(), f"heading\n{failure['difference']['got']}\n")
                self.assertFalse((self.folder / "out").exists() or (self.folder / "sub/out").exists())

    def test_a_stale_file_never_passes_and_the_users_own_is_put_back(self):
        (self.folder / "out").write_text("precious")
        self.assert_untestable(self.suite("--compare", "out", *TWO, "none"), "without faults, out was not written")
        # Only a rank that was started once writes it.
        once = 'echo >> "$1/starts"; "$0" none && if test $(wc -l < "$1/starts") = 2; then echo same > out; fi'
        suite = self.suite("--compare", "out", *ONE_KILL, "-n", 2, "sh", "-c", once, MISTAKEN, "{dir}")
        self.assertEqual(self.only_failure(suite, "wrong result")["reason"], "out was not written")
        self.assertEqual((self.folder / "out").read_text(), "precious")
        self.assertEqual([name for name in os.listdir(self.folder) if not name.startswith("fault-suite-")], ["out"])


class Checks(SuiteTest):
    def test_a_check_gets_stdout_and_the_folder_in_any_quotes(self):
        check = """grep -q '^pid' && test -f {dir}/out && test -f "{dir}/out" && test -f '{dir}/out'"""
        suite = self.suite("--check", check, *TWO, "none", "noisy", "result={dir}/out")
        self.assert_passed(suite)
        self.assertIn("left to --check", suite.stdout)

    def test_a_check_that_fails_is_a_wrong_result_with_its_output(self):
        check = "if test -f first; then diff first {dir}/out; else cp {dir}/out first; fi"
        failure = self.only_failure(self.suite("--check", check, *TWO, "variable", "result={dir}/out"), "wrong result")
        self.assertRegex(failure["reason"], "the check exited with status 1: if test")
        self.assertEqual(failure["log"][0], "2c2")
        self.assert_untestable(self.suite("--check", "false", *TWO, "none"), "without faults, the check exited")


class Options(SuiteTest):
    def test_sections_variables_and_input_reach_every_run(self):
        check = r"""test "$(grep -v ^result | tr '\n' ' ')" = 'deck one two ' """
        sections = ("-x", "GREETING=one", MISTAKEN, "none", "echo", ":", "-env", "GREETING", "two", MISTAKEN, "none")
        (self.folder / "input").write_text("deck\n")
        with (self.folder / "input").open() as file:
            for source in ({"input": "deck\n"}, {"stdin": file}):
                self.assert_passed(self.suite("--check", check, "--inject", "kill:rank=0,epoch=1", *sections, **source))

    def test_checkpoints_that_go_by_the_clock_pass(self):
        kill = ("--inject", "kill:rank=1,point=commit.begin", "--checkpoint-interval", "2ms")
        self.assert_passed(self.suite(*kill, "-n", 2, MISTAKEN, "none", "due", "steps=20"))

    def test_conflicts_and_bad_values_are_refused_before_anything_is_made(self):
        for options, cause in (
            (["--report", "r", "true"], "--report does not go with --fault-suite"),
            (["--checkpoint-dir", "d", "true"], "--checkpoint-dir does not go with"),
            (["--stop-after", "1", "true"], "--stop-after does not go with"),
            (["--output=live", "true"], "--output=live does not go with"),
            (["--recovery=none", "true"], "--recovery=none does not go with"),
            (["--ignore", "(", "true"], r"--ignore takes an extended regular expression, not '\('"),
            (["--budget", "0", "true"], "--budget takes a time above 0"),
            (["--check", "true"], "--check needs a program"),
            (["true", ":"], "no program to run after ':'"),
        ):
            with self.subTest(options):
                suite = self.suite(*options)
                self.assertEqual((suite.status, suite.stdout, os.listdir(self.folder)), (2, "", []))
                self.assertRegex(suite.stderr, cause)
        job = jobs.mpirun("--budget", 1, "true")
        self.assertEqual((job.status, job.stderr), (2, "mpirun: --budget needs --fault-suite\n"))


if __name__ == "__main__":
    unittest.main()
