"""Rules 5 to 8: checkpoints."""

import unittest

from scenario import Fault, ScenarioTest, run


class Checkpoints(ScenarioTest):
    def test_rule_5_a_checkpoint_waits_for_every_rank(self):
        self.assert_recovered(run("write_waits_for_all", ranks=4))

    def test_rule_5_no_recovery_goes_behind_a_checkpoint_that_succeeded_at_one_rank(self):
        outcome = run("success_at_one_rank")
        self.assert_right_result(outcome)
        self.assertEqual(outcome.lives(), [2, 2, 2])
        self.assertEqual([outcome.entries(rank) for rank in range(3)], [[0, 3]] * 3)

    def test_rules_5_and_17_an_attempt_that_a_death_interrupted_is_never_used(self):
        self.assert_recovered(run("death_inside_write"), Fault([2], 2))

    def assert_refused(self, variant, guilty):
        outcome = run("pending_at_write", variant, ranks=4)
        self.assert_recovered(outcome, Fault([0], 2))
        self.assertEqual([len(outcome.notes("refused", rank)) for rank in range(4)], [2] * 4)
        for text in outcome.notes("refused", 0) + outcome.notes("refused", 3):
            self.assertRegex(text, f"rank {guilty}")
        self.assertRegex(outcome.job.stderr, f"mpirun: .*checkpoint.*rank {guilty}")

    def test_rule_6_an_active_receive_fails_the_checkpoint_everywhere(self):
        self.assert_refused("receive", guilty="2")

    def test_rule_6_an_active_send_fails_the_checkpoint_everywhere(self):
        self.assert_refused("send", guilty="[12]")

    def test_rule_6_an_active_collective_fails_the_checkpoint_everywhere(self):
        self.assert_refused("collective", guilty="2")

    def test_rule_6_an_unreceived_message_fails_the_checkpoint_everywhere(self):
        self.assert_refused("unreceived", guilty="[12]")

    def test_rule_6_a_message_that_was_only_probed_fails_the_checkpoint_everywhere(self):
        self.assert_refused("probed", guilty="[12]")

    def test_rule_7_reading_and_joining_absorb_a_further_fault(self):
        outcome = run("fault_during_recovery")
        self.assert_recovered(outcome, Fault([1, 2], 2))
        self.assertEqual([outcome.entries(rank) for rank in range(3)], [[0, 2]] * 3)

    def test_rule_7_reading_with_no_fault_rolls_the_whole_job_back(self):
        for callers in ("one", "all"):
            with self.subTest(callers):
                outcome = run("deliberate_rollback", callers)
                self.assert_recovered(outcome, Fault([], 2))
                self.assertEqual([outcome.entries(rank) for rank in range(3)], [[0, 2]] * 3)

    def test_rule_7_a_replacement_joins_in_its_first_query_of_the_epoch(self):
        outcome = run("one_fault")
        self.assert_recovered(outcome, Fault([2], 2))
        self.assertEqual(outcome.entries(2), [0, 2])

    def test_rule_7_the_epoch_and_the_handles_can_be_had_with_a_fault_pending(self):
        self.assert_recovered(run("queries_with_fault_pending"), Fault([2], 2), Fault([2], 2))

    def test_rule_8_reductions_give_the_same_bits_whoever_is_late_or_replaced(self):
        outcome = run("reduction_order", ranks=5)
        self.assert_recovered(outcome, *[Fault([rank], 2) for rank in range(5)])
        for rank in range(5):
            first, *later = outcome.notes("reduced", rank)
            self.assertEqual(later, [first] * 5)


if __name__ == "__main__":
    unittest.main()
