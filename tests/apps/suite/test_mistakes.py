"""The usual mistakes, each with its verdict."""

import unittest

from suites import MISTAKEN, ONE_KILL, SuiteTest

FIRST = ("--max-failures", 1, "-n", 2, MISTAKEN)


class Mistakes(SuiteTest):
    def test_a_variable_left_out_of_the_checkpoint_is_a_wrong_result(self):
        suite = self.suite(*FIRST, "variable", "verbose")
        difference = self.only_failure(suite, "wrong result")["difference"]
        self.assertEqual(difference["place"], "rank 0, line 5")
        self.assertRegex(suite.stdout, f"expected: {difference['expected']}\n +got: +{difference['got']}\n")
        self.assertNotEqual(difference["expected"], difference["got"])

    def test_a_single_file_overwritten_in_place_is_caught_even_if_the_result_is_right_by_luck(self):
        failure = self.only_failure(self.suite(*FIRST, "one-file", "files={dir}"), "wrong result")
        self.assertIn("point=commit.begin", failure["inject"][0])
        self.assertIn("never committed: it ended at epoch 3, not 4", failure["reason"])
        self.assertEqual(self.only_failure(self.paste(failure["repeat"]), "wrong result")["reason"], failure["reason"])

    def test_a_checkpoint_taken_again_after_a_restore_hides_nothing_and_is_no_mistake(self):
        kill = ("--inject", "kill:rank=1,point=commit.begin,count=3", "-n", 2, MISTAKEN)
        self.only_failure(self.suite(*kill, "one-file", "files={dir}", "again"), "wrong result")
        self.assert_passed(self.suite(*kill, "none", "files={dir}", "again"))

    def test_a_single_file_is_caught_also_where_checkpoints_go_by_the_clock(self):
        job = ("--checkpoint-interval", "1ms", "--inject", "kill:rank=1,point=commit.begin,count=3", "-n", 2, MISTAKEN)
        failure = self.only_failure(self.suite(*job, "one-file", "files={dir}", "due"), "wrong result")
        self.assertIn("never committed", failure["reason"])
        self.assert_passed(self.suite(*job, "none", "files={dir}", "due"))

    def test_a_survivor_that_crashes_fails_though_the_job_recovers(self):
        failure = self.only_failure(self.suite(*FIRST, "stale"), "crashed")
        self.assertEqual(failure["reason"], "rank 1 died of signal 6 (SIGABRT), which was not injected")

    def test_a_line_that_a_rollback_loses_is_explained(self):
        failure = self.only_failure(self.suite(*FIRST, "late-line"), "wrong result")
        self.assertIn("print it before MPIX_Checkpoint_write", failure["advice"])

    def test_a_prologue_that_communicates_is_no_mistake_and_leaves_nothing_unreached(self):
        suite = self.suite("-n", 2, MISTAKEN, "none", "talks")
        self.assertEqual(suite.status, 0, suite.stdout)
        self.assertEqual({each["verdict"] for each in suite.scenarios if each["group"] == "recovery"}, {"passed"})
        self.assertIn("rule 16", suite.stdout)

    def test_a_handle_that_is_not_serialized_is_a_crash(self):
        failure = self.only_failure(self.suite(*FIRST, "handle"), "crashed")
        self.assertRegex(failure["reason"], "rank . *: MPI_Allreduce: .*communicator")

    def test_a_request_open_across_a_checkpoint_fails_though_the_program_ignores_the_error(self):
        self.assert_untestable(self.suite(*FIRST, "request"), "a checkpoint failed: rank . has an active request")

    def test_a_loop_that_never_looks_at_the_error_hangs_even_if_the_library_ends_it(self):
        failure = self.only_failure(self.suite("--timeout", 60, *FIRST, "deaf"), "hung")
        self.assertEqual(failure["reason"], "rank 1 keeps calling MPI_Allreduce and never looks at its error")

    def test_a_hung_job_shows_the_call_that_each_rank_is_in(self):
        suite = self.suite("--timeout", 3, *ONE_KILL, "-n", 2, MISTAKEN, "slowly-deaf")
        survivor, replacement = self.only_failure(suite, "hung")["whereabouts"]
        self.assertRegex(survivor, "(in|after) MPI_Allreduce")
        self.assertEqual(replacement, "in MPIX_Get_fault_epoch")
        self.assertRegex(suite.stdout, "it did not end in 3 s\n(.*\n)?  rank 1: in MPIX_Get_fault_epoch\n")


class Untestable(SuiteTest):
    def test_a_program_that_is_not_deterministic_gets_the_line_and_a_hint(self):
        suite = self.suite("-n", 2, MISTAKEN, "none", "noisy")
        self.assert_untestable(suite, r"not deterministic.* rank 0, line 1\n +expected: pid \d+\n +got: .*\n.*--ignore")

    def test_a_program_that_fails_without_faults_shows_its_last_words(self):
        suite = self.suite("sh", "-c", "echo no input deck >&2; exit 7")
        self.assert_untestable(suite, r"fails without faults: status 7.*\n +\| \[0\] no input deck")
        self.assert_untestable(self.suite("./missing"), "status 127: cannot run ./missing")

    def test_a_program_without_stages_or_checkpoints_is_told_so(self):
        self.assert_untestable(self.suite("true"), "makes no Stages call")
        self.assert_untestable(self.suite(MISTAKEN, "none", "steps=1"), "commits no checkpoint")
        suite = self.suite("--checkpoint-interval", "1h", MISTAKEN, "none", "due")
        self.assert_untestable(suite, "commits no checkpoint.*\n.*give a --checkpoint-interval")

    def test_output_without_end_is_cut_off(self):
        flood = "head -c 140000000 /dev/zero >&2; sleep 100"
        self.assert_untestable(self.suite("sh", "-c", flood), "more than the limit of 128 MiB")


if __name__ == "__main__":
    unittest.main()
