"""The Kokkos examples end with the fault-free bits, whenever their ranks or their whole jobs are killed.

ENCORE_TEST_KILLS and ENCORE_TEST_SEED set the length and the choices. Timing is not replayed.
"""

import json
import os
import random
import re
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import jobs
from running_job import PATIENCE_S, RunningJob

# These jobs cost more to kill than the protocol's soak, so they take a fiftieth of its number: 200 in a long run.
KILLS = max(1, int(os.environ.get("ENCORE_TEST_KILLS", "250")) // 50)
SEED = int(os.environ.get("ENCORE_TEST_SEED", "1"))
KILLS_PER_RUN = 8
RANKS = 4


class UnderFire:
    """The tests of one example. Each goes on until KILLS of its kills have been followed by a real restore."""

    def setUp(self):
        self.choices = random.Random(f"{SEED} {self.id()}")
        start = time.monotonic()
        calm = jobs.mpirun("-n", RANKS, self.PROGRAM, *self.ARGUMENTS)
        self.seconds = time.monotonic() - start
        self.assertEqual(calm.status, 0, calm.stderr)
        self.lines = calm.stdout.splitlines()
        self.assertIn("checksum", self.lines[-1])

    def launch(self, *options):
        job = RunningJob(self.PROGRAM, f"seed {SEED}")
        job.start(["-n", RANKS, *options], self.ARGUMENTS)
        return job

    def ends_within(self, job, seconds):
        try:
            job.mpirun.wait(seconds)
        except subprocess.TimeoutExpired:
            return False
        return True

    def outlasts_a_random_wait(self, job):
        if not self.ends_within(job, self.choices.expovariate(5 / self.seconds)):
            return True
        if job.kills == 0 and not self.resumes(job):  # perhaps the calm run was timed on a busier machine
            self.seconds *= 0.7
        return False

    def resumes(self, job):
        return [int(step) for step in re.findall(r"resuming after step (\d+)\n", (job.folder / "stderr").read_text())]

    def check_ending(self, job, statuses=(0,)):
        job.require(self.ends_within(job, PATIENCE_S), "the job hung")
        job.require(job.mpirun.returncode in statuses, f"the job's status is {job.mpirun.returncode}")
        lines = (job.folder / "stdout").read_text().splitlines()  # some may repeat, or belong to an earlier job
        job.require(lines[-1:] == self.lines[-1:], f"the last line is {lines[-1:]}, not {self.lines[-1:]}")
        job.require(set(lines) <= set(self.lines), f"these lines are wrong: {set(lines) - set(self.lines)}")

    def kill_ranks_of_one_run(self):
        """Returns the number of kills, and the epoch of each recovery."""
        with self.launch("--recovery=stages", "--max-restarts", 10**6, "--report", "report") as job:
            while job.kills < KILLS_PER_RUN and self.outlasts_a_random_wait(job):
                pids = job.find_ranks()
                job.kill(self.choices.sample(pids, min(len(pids), self.choices.choice([1, 1, 1, 2, RANKS]))))
            # A rank that is killed after the job is complete is not replaced, and gives the job its status.
            self.check_ending(job, statuses=(0, 128 + signal.SIGKILL))
            faults = json.loads((job.folder / "report").read_text())["faults"]
            job.require(all(fault.get("recovered", True) for fault in faults), "a fault ended the job")
            job.require(all(fault["signal"] == signal.SIGKILL for fault in faults), "a rank crashed")
            return job.kills, [fault["epoch"] for fault in faults]

    def kill_and_resume_one_run(self, *options):
        """Returns the number of kills, and the step after which each resumed job went on."""
        steps = []
        with tempfile.TemporaryDirectory() as folder:
            for kills in range(KILLS_PER_RUN + 1):
                with self.launch("--checkpoint-dir", Path(folder) / "saved", "--resume", *options) as job:
                    if kills < KILLS_PER_RUN and self.outlasts_a_random_wait(job):
                        job.kill_whole()
                    job.require(self.ends_within(job, PATIENCE_S), "the job hung")
                    job.require(not self.complaints(job), "there was a complaint")
                    steps += self.resumes(job)
                    job.require(steps == sorted(steps), f"a resumed job went backwards: {steps}")
                    if job.mpirun.returncode != -signal.SIGKILL:
                        self.check_ending(job)
                        return kills, steps
        raise AssertionError("mpirun was killed from elsewhere")

    def complaints(self, job):
        lines = (job.folder / "stderr").read_text().splitlines()
        return [line for line in lines if not re.search("resuming (from epoch|after step)|starting at epoch 0", line)]

    def repeat(self, what, one_run):
        kills = restores = runs = 0
        while restores < KILLS or runs < 2:
            self.assertLess(runs, 20 + 2 * KILLS, f"only {restores} of {kills} kills led to a restore (seed {SEED})")
            killed, restored = one_run(runs)
            kills, restores, runs = kills + killed, restores + sum(at > 0 for at in restored), runs + 1
        print(
            f"{self.PROGRAM.name}, seed {SEED}: {kills} kills of {what}, {restores} restores, {runs} runs", flush=True
        )

    def test_killed_ranks_change_no_bit(self):
        self.repeat("ranks", lambda _: self.kill_ranks_of_one_run())

    def test_killing_and_resuming_the_whole_job_changes_no_bit_with_or_without_compression(self):
        self.repeat("the whole job", lambda run: self.kill_and_resume_one_run(*["--compress"] * (run % 2)))


class Heat(UnderFire, unittest.TestCase):
    PROGRAM = jobs.BUILD / "examples" / "kokkos_heat"
    ARGUMENTS = ["--cells", 201, "--steps", 4000, "--interval", 7]  # odd, so roles swap


class LennardJones(UnderFire, unittest.TestCase):
    PROGRAM = jobs.BUILD / "examples" / "lennard_jones"
    ARGUMENTS = ["--cells", 4, "--steps", 600, "--interval", 3]  # mostly between rebuilds


if __name__ == "__main__":
    unittest.main()
