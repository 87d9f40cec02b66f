"""Kills at random instants, by --inject."""

import os
import unittest

import jobs
from chatter import ChatterTest, deaths, injected

STORM_KILLS = int(os.environ.get("ENCORE_TEST_KILLS", "200"))


class Storms(ChatterTest):
    def test_random_kills_stop_at_max(self):
        job = self.survive("kill:rank=random,mtbf=2ms,seed=7,max=5", steps=300, arguments=["pause=1000"])
        self.assertEqual(deaths(job), 5)

    def test_random_kills_spoil_neither_the_output_nor_the_end_of_a_job(self):
        """Short jobs, so that many kills fall into first and last steps."""
        mtbf_ms = 150 if jobs.SANITIZE else 8
        kills, seed = 0, int(os.environ.get("ENCORE_TEST_SEED", "0"))
        while kills < (10 if jobs.SANITIZE else STORM_KILLS):
            seed += 1
            storm = f"kill:rank=random,mtbf={mtbf_ms}ms,seed={seed},max=50"
            job = self.survive(storm, ranks=2 + seed % 3, steps=20, arguments=["pause=500"])
            self.assertEqual(deaths(job), job.report["trace"]["injections"][0]["fired"], storm)
            kills += deaths(job)
        print(f"{kills} kills")

    def test_a_storm_waits_for_the_job_to_be_resilient(self):
        storm = injected("kill:rank=0,mtbf=1ms,seed=1")
        job = jobs.mpirun(*storm, "sleep", 0.1)
        self.assertEqual(job.status, 0)
        self.assertIn("never fired; the job made no Stages call", job.stderr)
        self.assertEqual(jobs.mpirun("--recovery=none", *storm, "sleep", 30).status, 137)


if __name__ == "__main__":
    unittest.main()
