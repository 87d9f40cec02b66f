"""Each program that a seed makes up is refused with no fault at all, or recovers to the same bits from every epoch.

ENCORE_TEST_SEEDS=FIRST:END chooses the seeds. With ENCORE_TEST_EVERY_TICK, each epoch gets a job of its own too.
"""

import os
import unittest

import jobs
from kokkos_jobs import BridgeTest, run

CHOSEN = os.environ.get("ENCORE_TEST_SEEDS")
HARD = [104, 400]  # each rotates a view that no region has held
SEEDS = range(*map(int, CHOSEN.split(":"))) if CHOSEN else [*range(8 if jobs.SANITIZE else 40), *HARD]


class MadeUpPrograms(BridgeTest):
    def assert_recovers(self, seed, calm):
        self.assertEqual(calm.job.status, 0, calm)
        epochs = range(1, calm.job.report["epoch"] + 1)
        self.assert_recovers_from(epochs, calm, "made_up", seed)
        for epoch in epochs if os.environ.get("ENCORE_TEST_EVERY_TICK") else ():
            self.assert_recovers_from([epoch], calm, "made_up", seed)
        # A survivor is then past the commit, and its views have changed and moved since.
        if ticks := int(calm.notes("ticks", 0)[0]):
            outcome = self.succeed("made_up", seed, [f"1:{1 + seed * 7919 % ticks}"])
            self.assertEqual((outcome.results(), bool(outcome.epochs_returned_to())), (calm.results(), True), outcome)

    def test_each_is_refused_or_recovers(self):
        refused = waiting = 0
        for seed in SEEDS:
            with self.subTest(seed=seed):
                calm = run("made_up", seed)
                if calm.job.status == 3:
                    self.assertRegex(
                        calm.notes("error")[0], "a restore could not find view|begins a loop, which may be"
                    )
                    refused += 1
                else:
                    waiting += any("checkpoints wait" in warning for warning in calm.warnings())
                    self.assert_recovers(seed, calm)
        print(f"of {len(SEEDS)} programs, {refused} are refused, and {waiting} are warned that checkpoints wait")
        self.assertLess(refused, len(SEEDS) / 3)


if __name__ == "__main__":
    unittest.main()
