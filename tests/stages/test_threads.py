"""Faults under MPI_THREAD_MULTIPLE."""

import unittest

from scenario import Fault, ScenarioTest, run


class Threads(ScenarioTest):
    def test_every_blocked_thread_learns_of_a_fault(self):
        for wait in ("auto", "sleep"):
            with self.subTest(wait):
                outcome = run("blocked_threads", env={"ENCORE_WAIT": wait})
                self.assert_recovered(outcome, Fault([2], 2), Fault([2], 3), Fault([2], 4))

    def test_rule_5_a_commit_that_won_succeeds_though_another_thread_met_the_fault_first(self):
        outcome = run("commit_wins_against_a_thread", ranks=2, options=("--inject", "kill:rank=1,epoch=1"))
        self.assert_recovered(outcome, Fault([1], 1))


if __name__ == "__main__":
    unittest.main()
