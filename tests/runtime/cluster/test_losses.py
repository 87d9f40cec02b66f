"""Where a job's checkpoints come from when nodes are lost: other nodes, or the disk."""

import functools
import unittest

import jobs
from network import wait_until
from nodes import A, B, C, D, E, on

# isort: split
from chatter import ChatterTest, injected
from disk import LAST, TALLY, DiskTest, flip, told

LARGE = {"TALLY_WORDS": str(300_000)}


@functools.cache
def result(ranks):
    return told(jobs.mpirun("-n", ranks, TALLY, LAST, env=LARGE).stdout, "result")


def killed(epoch, *hosts):
    return injected(f"node:host={'+'.join(hosts)},epoch={epoch}")


class Losses(DiskTest):
    def assert_survived(self, job, ranks, lost):
        self.assertEqual((job.status, told(job.stdout, "result")), (0, result(ranks)), job.stderr)
        self.assertEqual(sorted(job.report.get("lost_hosts", [])), lost)

    def test_redundancy_is_rebuilt_before_the_job_goes_on(self):
        second = injected(f"node:host={E},point=recovery.released")
        job = jobs.mpirun(*on(f"{A}:2", B), "--spare-hosts", E, *killed(3, A), *second, TALLY, LAST, env=LARGE)
        self.assert_survived(job, 3, [A, E])
        self.assertEqual([fault["epoch"] for fault in job.report["faults"]], [3, 3])

    def test_reed_solomon_covers_as_many_nodes_as_it_says(self):
        job = jobs.mpirun(*on(A, B, C, D), "--redundancy", "rs:2", *killed(2, A, C), TALLY, LAST, env=LARGE)
        self.assert_survived(job, 4, [A, C])
        self.assertEqual(told(job.stdout, "entered"), [0, 2])

    def test_a_spare_host_for_a_lone_node_comes_with_a_warning(self):
        job = jobs.mpirun(*on(f"{A}:2"), "--spare-hosts", B, TALLY, LAST)
        self.assert_one_line(job, 0, "warning: all ranks are on one node")

    def test_past_the_redundancy_the_job_ends_and_says_why(self):
        job = jobs.mpirun(*on(A, B), "--redundancy", "none", *killed(2, B), TALLY, LAST)
        self.assertNotEqual(job.status, 0)
        self.assertIn("epoch 2 is lost with more nodes than --redundancy covers", job.stderr)

    def test_past_the_redundancy_the_job_goes_back_to_the_disk(self):
        fault = injected(f"node:host={B},point=flush.begin,count=3")
        job = self.start_job(*on(A, B), "--redundancy", "none", *fault, env=LARGE)
        self.step(job, 2)
        job.process.stdin.write(b".")
        job.expect("entered 2\n")
        self.assertEqual((job.finish(), told(job.stdout, "result")), (0, result(2)), job.stderr)
        self.assertIn("epoch 3 is lost with more nodes than --redundancy covers; all ranks go back", job.stderr)

    def test_a_loss_during_a_flush_only_delays_it(self):
        job = self.start_job(*on(A, B), *injected(f"node:host={B},point=flush.begin"), env=LARGE)
        job.process.stdin.write(b".")
        wait_until((self.dir / "epoch-1" / "manifest.json").exists, "the flush")
        self.kill_job(job)
        self.assertIn(f"lost node {B}", job.stderr)
        self.assert_resumed(self.run_job("--resume", env=LARGE), 1, words=300_000)

    def test_nodes_resume_what_one_node_has_saved_and_pass_over_damage(self):
        self.use_sample("compressed")
        flip(self.dir / "epoch-3" / "rank-1.data.zst", 20)
        job = self.run_job(*on(A, B), "--resume", *killed(2, B), *killed(3, B))
        self.assert_resumed(job, 2)
        self.assertRegex(job.stderr, f"(?s)epoch 3 is damaged: .*rank-1.*lost node {B}")


class Output(ChatterTest):
    def test_committed_output_is_that_of_an_undisturbed_run(self):
        faults = ("kill:rank=1,epoch=1", f"node:host={A},point=commit.voted,count=4")
        job = self.survive(*faults, options=on(f"{A}:2", B), arguments=["lines=2000"])
        self.assertEqual(job.report["lost_hosts"], [A])

    def test_committed_output_does_not_repeat_when_the_disk_is_behind(self):
        options = [*on(A, B), "--redundancy", "none", "--checkpoint-dir", self.folder / "saved"]
        job = self.survive(f"node:host={B},point=flush.begin", options=options, ranks=2, arguments=["lines=2000"])
        self.assertIn("starting at epoch 0", job.stderr)


if __name__ == "__main__":
    unittest.main()
