"""The forms that a resilient program can take: the published one, the two loops, and a job with no mpirun."""

import tempfile
import unittest

import jobs
from scenario import SCENARIOS, Fault, ScenarioTest, read_outcome, run


def run_ring(ranks, *arguments, options=()):
    with tempfile.TemporaryDirectory() as folder:
        return jobs.mpirun(*options, "-n", ranks, jobs.program("published_ring"), folder, *arguments)


class PublishedRing(unittest.TestCase):
    def assert_same_result(self, job, ranks, faults):
        calm = run_ring(ranks)
        self.assertRegex(calm.stdout, r"^result \d+\n$")
        self.assertEqual((job.status, job.stdout, job.report["epoch"]), (0, calm.stdout, 100), job.stderr)
        self.assertEqual([(fault["ranks"], fault["epoch"]) for fault in job.report["faults"]], faults)
        for fault in job.report["faults"]:
            if fault["epoch"] > 0:  # before that, a survivor may still be in its prologue
                self.assertEqual(fault["restarted"], fault["ranks"])

    def test_it_survives_the_death_of_its_victim(self):
        for ranks, victim, step in ((1, 0, 50), (2, 0, 1), (4, 2, 37), (7, 6, 99)):
            with self.subTest(ranks=ranks):
                self.assert_same_result(run_ring(ranks, victim, step), ranks, [([victim], step)])

    def test_it_survives_a_death_before_its_first_checkpoint(self):
        self.assert_same_result(run_ring(4, 1, 0), 4, [([1], 0)])

    def test_it_survives_injected_kills_up_to_its_last_checkpoint(self):
        kills = [(3, 1), (3, 2), (0, 60), (1, 100)]
        options = [word for rank, epoch in kills for word in ("--inject", f"kill:rank={rank},epoch={epoch}")]
        self.assert_same_result(run_ring(4, options=options), 4, [([rank], epoch) for rank, epoch in kills])


class ResilientLoops(ScenarioTest):
    def test_the_c_loop_returns_faults_on_every_communicator_despite_fatal_handlers(self):
        outcome = run("c_loop")
        self.assert_recovered(outcome, *[Fault([2], 2)] * 3)
        self.assertEqual(len(outcome.notes("returned")), 3)

    def test_the_c_loop_gives_other_errors_but_no_faults_to_the_programs_handler(self):
        self.assert_recovered(run("c_loop", "handler"), *[Fault([2], 2)] * 3)

    def test_the_c_loop_leaves_other_errors_fatal(self):
        outcome = run("c_loop", "fatal error")
        self.assertNotEqual(outcome.job.status, 0)
        self.assertEqual((outcome.notes("failed"), outcome.lives()), ([], [1, 1, 4]))
        self.assertIn("MPI_Send", outcome.job.stderr)

    def test_the_cpp_loop_unwinds_the_body_and_never_throws_during_unwinding(self):
        outcome = run("faults_unwind")
        self.assert_recovered(outcome, Fault([2], 2), Fault([2], 3))
        self.assertEqual(len(outcome.notes("returned")), 3)

    def test_the_cpp_loop_passes_other_exceptions_on_and_stops_throwing_faults(self):
        outcome = run("other_exceptions_pass")
        self.assert_recovered(outcome, Fault([2], 2))
        self.assertEqual(outcome.notes("caught", 0), ["the program's own"])


class Singleton(ScenarioTest):
    def run_alone(self, name):
        with tempfile.TemporaryDirectory() as folder:
            done = jobs.command(SCENARIOS, folder, name)
            return read_outcome(jobs.Job(done.returncode, done.stdout, done.stderr, {}), 1, folder)

    def test_a_program_with_no_mpirun_checkpoints_and_rolls_back(self):
        outcome = self.run_alone("deliberate_rollback")
        self.assert_right_result(outcome)
        self.assertEqual(outcome.entries(0), [0, 2])

    def test_a_program_with_no_mpirun_gets_its_handles_back(self):
        outcome = self.run_alone("handles_after_rollback")
        self.assert_right_result(outcome)
        self.assertEqual(outcome.entries(0), [0, 1])


if __name__ == "__main__":
    unittest.main()
