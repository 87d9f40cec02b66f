"""However a job ends, its last epoch is on the disk; and it can be told to end at one."""

import shutil
import signal
import unittest
from pathlib import Path

import jobs
from disk import TALLY, DiskTest, told
from live import read_until


class LastFlush(DiskTest):
    def test_the_last_epoch_is_flushed_on_a_signal(self):
        for number in (signal.SIGTERM, signal.SIGINT):
            self.dir = self.folder / number.name
            job = self.start_job()
            self.step(job, 3, flushed=False)
            job.process.send_signal(number)
            self.assertEqual(job.process.wait(30), 128 + number)
            self.assert_resumed(self.run_job("--resume"), 3)

    def test_it_is_flushed_when_a_fault_ends_the_job(self):
        job = self.run_job("--recovery=none", "--inject", "kill:rank=1,epoch=4")
        self.assertEqual(job.status, 137)
        self.assert_resumed(self.run_job("--resume"), 4)

    def test_it_is_flushed_when_nobody_reads_the_output(self):
        job = self.start_job()
        job.process.stdout.close()
        job.process.stdin.write(b".")
        self.assertEqual(job.process.wait(30), 128 + signal.SIGPIPE)
        self.assert_resumed(self.run_job("--resume"), 1)

    def test_it_is_written_again_if_somebody_has_removed_it(self):
        job = self.start_job()
        self.step(job)
        shutil.rmtree(self.dir / "epoch-1")
        job.process.terminate()
        job.process.wait(30)
        self.assert_resumed(self.run_job("--resume"), 1)

    def test_a_job_that_commits_nothing_leaves_no_epoch(self):
        job = self.run_job(command=["true"])
        self.assertEqual((job.status, job.stderr, self.names()), (0, "", []))


class Stop(DiskTest):
    def test_a_script_requeues_on_75_until_the_job_is_done(self):
        runs = [self.run_job("--resume", "--stop-after", 0, command=(TALLY, 3)) for _ in range(4)]
        self.assertEqual([job.status for job in runs], [75, 75, 75, 0])
        self.assertIn(f"stopped at epoch 2, which is in {self.dir}; continue with --resume", runs[1].stderr)
        self.assert_resumed(runs[3], 3, last=3)

    def test_stop_after_makes_a_checkpoint_due(self):
        job = self.run_job("--stop-after", "200ms", command=(jobs.program("scenarios"), self.folder, "due_is_agreed"))
        self.assertEqual((job.status, job.report["disk_epoch"]), (75, 1), job.stderr)

    def test_a_job_that_ends_in_time_is_not_stopped(self):
        job = self.run_job("--stop-after", "1-00:00:00", "--stop-signal", "USR1")
        self.assert_resumed(job, 0)
        self.assertEqual(job.stderr, "")

    def test_a_stop_signal_may_reach_every_process_and_come_twice(self):
        for name, number in (("USR1", signal.SIGUSR1), ("sigterm", signal.SIGTERM), ("24", signal.Signals(24))):
            self.dir = self.folder / name
            job = self.start_job("--stop-signal", name, "--stop-signal", "USR2")
            self.step(job)
            pid = job.process.pid
            ranks = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
            self.assertGreaterEqual(len(ranks), 2)
            for each in [pid, *map(int, ranks), pid]:
                signal.pidfd_send_signal(self.hold(each), number)
            self.assertIn("will stop at its next checkpoint", read_until(job.process.stderr.fileno(), b"\n"))
            self.assertEqual((job.finish(), job.report()["faults"], told(job.stdout, "result")), (75, [], []))
            self.assert_resumed(self.run_job("--resume"), job.report()["epoch"])

    def test_a_fault_does_not_cancel_a_stop(self):
        job = self.run_job("--stop-after", 0, "--inject", "kill:rank=0,epoch=1")
        self.assertEqual(job.status, 75, job.stderr)
        self.assert_resumed(self.run_job("--resume"), job.report["epoch"])


if __name__ == "__main__":
    unittest.main()
