"""Programs that poll, ignore results or give up early neither hang nor lose anything silently."""

import unittest

from scenario import Fault, ScenarioTest, run


class Habits(ScenarioTest):
    def test_rule_2_loops_that_poll_a_request_end_at_a_fault(self):
        self.assert_recovered(run("polling"), Fault([2], 2))

    def test_rule_15_a_survivor_that_never_looks_at_its_errors_is_started_again(self):
        outcome = run("deaf")
        self.assert_recovered(outcome, Fault([2], 2, [0, 2]))
        self.assertIn("rank 0 keeps calling MPI_Allreduce", outcome.job.stderr)

    def test_rule_10_no_checkpoint_commits_after_serializing_has_failed(self):
        outcome = run("garbage_is_listed")
        self.assert_recovered(outcome)
        self.assertRegex(outcome.job.stderr, "checkpoint failed: rank 1 .*communicator 0")

    def test_rule_10_the_committed_list_outlasts_the_prologues_and_follows_later_changes(self):
        self.assert_recovered(run("serializes_once"), Fault([2], 2), Fault([2], 4))
        everyone = [0, 1, 2]
        self.assert_recovered(run("serializes_once", "relaunch"), Fault([2], 2, everyone), Fault([2], 4, everyone))

    def test_rule_12_a_delete_callback_that_communicates_does_not_stop_deallocation(self):
        self.assert_recovered(run("delete_callback_communicates"), Fault([2], 2))

    def test_a_replacement_that_finalizes_in_its_prologue_ends_the_job(self):
        outcome = run("replacement_gives_up")
        self.assert_ends(outcome, 1)
        self.assertIn("replacement of rank 2 called MPI_Finalize", outcome.job.stderr)

    def test_ranks_that_mpirun_kills_lose_no_finished_line(self):
        outcome = run("prints_and_is_killed")
        self.assert_ends(outcome, 3)
        self.assertEqual(outcome.job.stdout.count("last words"), 3)


if __name__ == "__main__":
    unittest.main()
