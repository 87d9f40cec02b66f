"""--output=committed. The tests of injection also compare every byte of it."""

import os
import subprocess
import time
import unittest
from pathlib import Path

import jobs
from chatter import CHATTER, HELD, ChatterTest, by_rank, faults, injected, undisturbed


class CommittedOutput(ChatterTest):
    def test_without_it_a_rollback_prints_again(self):
        job = jobs.mpirun("--tag-output", *injected("kill:rank=1,call=MPI_Allreduce,count=4"), "-n", 3, CHATTER, 6)
        self.assertEqual("".join(by_rank(job.stdout)[1]).count(" step 1\n"), 2)

    def test_one_rank_gives_the_very_same_bytes(self):
        kills = injected(*(f"kill:rank=0,call=MPI_Allreduce,count={count}" for count in (1, 4, 9)))
        job = jobs.mpirun("--output", "committed", *kills, CHATTER, 4, "lines=3")
        self.assertEqual((len(faults(job)), job.stdout), (3, jobs.mpirun(CHATTER, 4, "lines=3").stdout))

    def test_output_that_is_far_larger_than_what_stays_in_memory(self):
        kills = ["kill:rank=1,call=MPI_Allreduce", "kill:rank=0,point=commit.staged,count=2", "kill:rank=1,epoch=3"]
        job = self.survive(*kills, ranks=2, steps=3, arguments=["lines=20000"], env={"TMPDIR": str(self.folder)})
        self.assertEqual((len(faults(job)), list(self.folder.iterdir())), (3, []))

    def test_a_job_that_fails_shows_what_was_held(self):
        job = jobs.mpirun(*HELD, "-n", 2, CHATTER, 6, "abort=2")
        self.assertEqual((job.status, by_rank(job.stdout)[1]), (3, undisturbed(2, 6)[1][:5]))
        job = jobs.mpirun(*HELD, "--recovery=none", *injected("kill:rank=0,call=MPI_Allreduce,count=3"), CHATTER, 6)
        self.assertEqual((job.status, by_rank(job.stdout)[0]), (137, undisturbed(1, 6)[0][:4]))

    def test_a_program_without_mpi_prints_at_its_end(self):
        job = jobs.mpirun("--output=committed", "printf", r"a\nb\036")
        self.assertEqual((job.status, job.stdout), (0, "a\nb\x1e"))

    def start(self, *words):
        command = [jobs.MPIRUN, "--timeout", 60, "--output=committed", *words]
        job = self.enterContext(subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, bufsize=0))
        self.addCleanup(job.kill)
        return job

    def test_a_commit_lets_output_pass_while_the_job_runs(self):
        job = self.start(CHATTER, 4, f"gate={self.folder / 'gate'}")
        committed = [job.stdout.readline().decode() for _ in range(4)]
        self.assertEqual(committed, undisturbed(1, 4)[0][:4])
        time.sleep(0.1)
        os.set_blocking(job.stdout.fileno(), False)
        self.assertIsNone(job.stdout.read())
        (self.folder / "gate").touch()
        self.assertEqual(job.wait(), 0)

    if not jobs.SANITIZE:  # whose allocator holds on to freed memory

        def test_held_output_does_not_grow_mpiruns_memory(self):
            job = self.start("head", "--bytes", 200 << 20, "/dev/zero")
            size = len(job.stdout.read(1))
            peak_kib = int(Path(f"/proc/{job.pid}/status").read_text().split("VmHWM:")[1].split()[0])
            while piece := job.stdout.read(1 << 20):
                size += len(piece)
            self.assertEqual((job.wait(), size), (0, 200 << 20))
            self.assertLess(peak_kib, 50 << 10)

    def test_a_reader_that_leaves_ends_the_job(self):
        job = self.start(CHATTER, 10**9)
        job.stdout.readline()
        job.stdout.close()
        self.assertEqual(job.wait(), 141)

    def test_without_room_on_the_disk_nothing_is_lost(self):
        job = self.survive(ranks=2, steps=2, arguments=["lines=5000"], env={"TMPDIR": str(self.folder / "missing")})
        self.assertRegex(job.stderr, r"\Ampirun: warning: cannot create a file in .*no longer held[^\n]*\n\Z")


if __name__ == "__main__":
    unittest.main()
