"""When regions commit, and how a re-entry finds its way back through several."""

import tempfile
import unittest

from kokkos_jobs import BridgeTest, run


class Filters(BridgeTest):
    def commits(self, variant, *options):
        outcome = self.succeed("filtered", variant, options=options)
        self.assertEqual(outcome.notes("committed", 0), outcome.notes("committed", 1))
        self.assertEqual(len(outcome.notes("committed", 0)), outcome.job.report["epoch"])
        return list(map(int, outcome.notes("committed", 0)))

    def test_always_every_n_and_a_callable(self):
        self.assertEqual(self.commits("always"), list(range(7)))
        self.assertEqual(self.commits("every"), [0, 4])
        self.assertEqual(self.commits("callable"), [2, 5])

    def test_by_time_all_ranks_commit_when_one_ranks_period_has_passed(self):
        self.assertEqual(self.commits("hourly"), [])
        self.assertEqual(self.commits("impatient"), [3])

    def test_due_follows_mpirun(self):
        self.assertEqual(self.commits("due", "--checkpoint-interval", "1h"), [])
        self.assertEqual(self.commits("due", "--mtbf", "1000h")[0], 0)

    def test_every_0_is_refused(self):
        self.assert_refused("the count is 0", "filtered", "never")

    def test_latest_version_is_the_saved_iteration_or_minus_1(self):
        outcome = self.succeed("filtered", "callable", ["1:5"])
        self.assertEqual(outcome.notes("latest", 1), ["-1", "2"])
        self.assertEqual(outcome.notes("unknown", 1), ["-1"])

    def test_only_iterations_that_commit_fence(self):
        self.assertEqual(self.succeed("fences", ranks=1).notes("fenced"), ["4", "8"])


class SeveralRegions(BridgeTest):
    def test_each_commit_holds_the_views_of_all(self):
        for committers in ("A", "B", "ABC"):
            self.assert_survives("phases", committers)

    def test_reentry_skips_the_regions_up_to_the_one_that_committed(self):
        ran = self.succeed("phases", "B", ["1:10"]).notes("ran", 1)
        self.assertEqual(ran[8:11], ["C2", "C2", "A3"])

    def test_a_region_that_never_commits_is_followed_as_its_captures_change(self):
        self.assert_survives("quiet_neighbour")

    def test_a_region_may_run_in_some_iterations_only(self):
        self.assert_survives("occasional")

    def test_checkpoints_wait_for_such_a_region_if_its_views_cannot_be_told_apart(self):
        calm = self.assert_recovers_from_each_epoch("occasional", "twin")
        self.assertEqual(calm.job.report["epoch"], 4)
        self.assertRegex(calm.warnings()[-1], 'checkpoints wait .* "mean": it may have changed places')

    def test_loops_may_follow_each_other(self):
        self.assert_survives("one_after_another")

    def test_a_job_that_ended_resumes_from_disk(self):
        with tempfile.TemporaryDirectory() as folder:
            disk = ["--checkpoint-dir", folder, "--resume"]
            ended = run("phases", "B", ["1:10"], options=[*disk, "--max-restarts", 0])
            self.assertEqual(ended.job.status, 137, ended)
            resumed = self.succeed("phases", "B", options=disk)
        self.assertEqual(resumed.notes("enter", 0), ["2"])
        self.assertEqual(resumed.results(), self.succeed("phases", "B").results())


class Misuse(BridgeTest):
    def test_each_is_refused_with_its_cause(self):
        causes = {
            "nested": "Regions cannot nest",
            "negative": "must not be negative",
            "repeated": "already been at iteration 0",
            "lone also": "stands by itself",
            "outside": "would lack the views",
        }
        for variant, cause in causes.items():
            self.assert_refused(cause, "misused", variant)

    def test_a_loop_that_does_not_begin_at_the_saved_iteration_is_refused(self):
        self.assert_refused("Begin each loop at encore::kokkos::first_iteration", "misused", "from 0", ["1:3"])

    def test_a_program_that_never_returns_to_the_saved_region_fails(self):
        outcome = run("misused", "leaves", ["1:3"])
        self.assertEqual(outcome.job.status, 1, outcome)
        self.assertIn('never came back to region "step" in iteration 1', outcome.job.stderr)


if __name__ == "__main__":
    unittest.main()
