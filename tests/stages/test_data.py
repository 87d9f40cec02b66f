"""Rules 20 to 23: application data in memory, and kept handles."""

import tempfile
import time
import unittest
from pathlib import Path

import jobs
from scenario import Fault, ScenarioTest, run


class Regions(ScenarioTest):
    def test_rule_20_regions_come_back_as_they_were_at_the_commit(self):
        self.assert_recovered(run("regions_return"), Fault([0], 3), Fault([1], 4))

    def test_rule_20_a_region_may_grow_shrink_and_be_empty(self):
        self.assert_recovered(run("regions_change_size"), *(Fault([1], epoch) for epoch in range(1, 6)))

    def test_rule_20_a_death_in_mid_copy_spoils_nothing(self):
        outcome = run("death_in_mid_copy")
        self.assert_recovered(outcome, Fault([1], 3))
        self.assertEqual(outcome.notes("loaded"), ["3"] * 3)

    if not jobs.SANITIZE:  # which would take minutes, and twice the memory

        def test_rule_20_a_region_may_exceed_4_gib(self):
            self.assert_recovered(run("over_4_gib", ranks=1, options=["--timeout", 200], timeout=220), Fault([0], 1))

    def test_rule_21_a_recovery_forgets_the_protections_of_the_loop(self):
        outcome = run("loop_protections_end")
        self.assert_recovered(outcome, Fault([2], 2))
        self.assertIn("no region 'page' is protected", outcome.notes("refused", 0)[0])

    def test_rule_21_those_of_the_prologue_stay(self):
        self.assert_recovered(run("protected_before_the_loop", "2"), Fault([2], 2))

    def test_rule_21_one_of_the_prologue_that_the_loop_moved_is_not_passed_over(self):
        outcome = run("moved_in_the_loop")
        self.assert_recovered(outcome, Fault([2], 2))
        self.assertIn("'early' was protected before the loop, but moved", outcome.notes("refused", 0)[0])

    def test_rule_22_a_rollback_to_epoch_0_starts_all_again_if_the_prologue_protected(self):
        outcome = run("protected_before_the_loop", "0")
        self.assert_recovered(outcome, Fault([2], 0, restarted=[0, 1, 2]))
        self.assertIn("protected 'early' before its first MPIX_Get_fault_epoch", outcome.job.stderr)

    def assert_refusals(self, outcome, *parts):
        self.assert_recovered(outcome)
        refusals = outcome.notes("refused", 0)
        self.assertEqual(len(refusals), len(parts), refusals)
        for refusal, part in zip(refusals, parts):
            self.assertIn(part, refusal)

    def test_rule_22_errors_name_both_sides(self):
        self.assert_refusals(
            run("restore_mistakes"),
            "'second' is protected with 4 bytes, but epoch 1 saved 8",
            "epoch 1 has no region 'third'; it has 'first', 'second'",
            "no region 'fourth' is protected; this process protects 'first', 'second', 'third'",
            "1 to 1024 bytes, not 0",
            "must not be negative",
            "null pointer",
            "epoch 2 has no region 'first'; it has none",
        )

    def test_too_little_memory_fails_the_checkpoint_everywhere_and_the_last_epoch_stands(self):
        for variant, cause in (("machine", "bytes are free"), ("limit", "ulimit -f")):
            with self.subTest(variant):
                outcome = run("too_little_memory", variant)
                self.assert_recovered(outcome, Fault([1], 2))
                for rank in range(3):
                    self.assertRegex(outcome.notes("refused", rank)[0], f"rank 1 .*too little memory.*{cause}")

    def test_rule_23_restart_files_follow_their_epoch_and_leave_nothing_behind(self):
        with tempfile.TemporaryDirectory() as scratch:
            outcome = run("restart_files", env={"TMPDIR": scratch})
            self.assert_recovered(outcome, Fault([1], 3))
            self.assertTrue(all(path.startswith(scratch) for path in outcome.notes("path")))
            deadline = time.monotonic() + 20  # the dead rank's folder is removed in the background
            while any(Path(scratch).iterdir()) and time.monotonic() < deadline:
                time.sleep(0.01)
            self.assertEqual(list(Path(scratch).iterdir()), [])

    def test_rule_23_mistakes_with_restart_files_are_named(self):
        self.assert_refusals(
            run("restart_file_mistakes"),
            "'../up' is no plain file name",
            "where to write 'promised', but wrote no such file",
            "epoch 1 has no file 'other'; it has 'promised'",
        )

    def test_cpp_protects_values_spans_vectors_and_streams(self):
        self.assert_recovered(run("protect_every_kind"), *(Fault([epoch % 3], epoch) for epoch in range(1, 5)))

    def test_an_exception_of_a_save_or_load_function_fails_the_call(self):
        self.assert_refusals(
            run("functions_throw"), "rank 1 cannot save: region 'awkward': out of ink", "region 'awkward': cannot parse"
        )

    def test_kept_handles_come_back_without_handler_functions(self):
        outcome = run("keep_handles")
        self.assert_recovered(outcome, Fault([0], 0), Fault([1], 2), Fault([2], 4))
        self.assertIn("no handle is kept as 'reversed'; this process keeps 'early'", outcome.notes("refused", 1)[1])


class Due(ScenarioTest):
    def assert_agreed(self, outcome, epoch):
        self.assert_recovered(outcome)
        (answer,) = set(outcome.notes("asked"))
        self.assertRegex(answer, f"by epoch {epoch}$")

    def test_no_checkpoint_is_due_soon_without_an_option(self):
        self.assert_agreed(run("due_is_agreed", "never"), epoch=0)

    def test_checkpoint_interval_makes_them_due_and_no_sooner(self):
        start = time.monotonic()
        self.assert_agreed(run("due_is_agreed", options=["--checkpoint-interval", "100ms"]), epoch=3)
        self.assertGreaterEqual(time.monotonic() - start, 0.3)
        self.assert_agreed(run("due_is_agreed", "never", options=["--checkpoint-interval", "1h"]), epoch=0)

    def test_mtbf_makes_one_due_at_once_to_learn_the_cost_and_then_goes_by_it(self):
        self.assert_agreed(run("due_is_agreed", options=["--mtbf", "200ms"]), epoch=3)
        self.assert_agreed(run("due_is_agreed", "never", options=["--mtbf", "10000d"]), epoch=1)


if __name__ == "__main__":
    unittest.main()
