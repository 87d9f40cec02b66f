"""Reductions give the same bits wherever their ranks run (rule 8). The nodes are loopback addresses."""

import functools
import tempfile
import unittest

import jobs

SUMS = jobs.program("sums")
RANKS = 7
SECOND, SPARE = "127.0.0.3", "127.0.0.9"


def hosts(*slots):
    return ("--host", ",".join(f"127.0.0.{number}:{count}" for number, count in enumerate(slots, start=2)))


def lose(host, when="epoch=2"):
    return ("--inject", f"node:host={host},{when}")


def run(*options, mode="world", env=None):
    job = jobs.mpirun("-n", RANKS, *options, SUMS, mode, env=env)
    if job.status != 0 or len(job.stdout.splitlines()) != RANKS:
        raise AssertionError(f"the job ended with {job.status}\n{job.stdout}{job.stderr}")
    return job


@functools.cache
def undisturbed(*options, mode="world"):
    return run(*options, mode=mode).stdout


def sizes(output):
    return "".join(line.split()[1] for line in output.splitlines())


class SumsTest(unittest.TestCase):
    def survived(self, *options, lost=(SECOND,), mode="world"):
        job = run(*options, mode=mode)
        self.assertEqual(job.report["lost_hosts"], list(lost), job.stderr)
        return job.stdout

    def resumed(self, first, second, mode="world"):
        saved = ["--checkpoint-dir", self.enterContext(tempfile.TemporaryDirectory()), "--resume"]
        run(*first, *saved, mode=mode, env={"SUMS_HALFWAY": "1"})
        job = run(*second, *saved, mode=mode)
        self.assertEqual(job.report["resumed_epoch"], 2, job.stderr)
        return job.stdout


class TheBitsOfOneNode(SumsTest):
    def test_when_ranks_move_to_a_spare_and_then_to_the_survivors(self):
        faults = [*lose(SECOND, "epoch=1"), *lose(SPARE, "epoch=3")]
        output = self.survived(*hosts(2, 3, 2), "--spare-hosts", SPARE, *faults, lost=[SECOND, SPARE])
        self.assertEqual(output, undisturbed())

    def test_when_a_loss_within_a_reduction_leaves_all_ranks_on_one_node(self):
        output = self.survived(*hosts(4, 3), "--map-by", "node", *lose(SECOND, "call=MPI_Allreduce,count=8"))
        self.assertEqual(output, undisturbed())

    def test_when_a_job_is_resumed_on_other_nodes(self):
        self.assertEqual(self.resumed(hosts(3, 4), hosts(1, 4, 1, 1)), undisturbed())


class SplitType(SumsTest):
    LAYOUT = hosts(4, 3)

    def setUp(self):
        self.expected = undisturbed(*self.LAYOUT, mode="launch")
        self.assertEqual(sizes(self.expected), "4444333")

    def test_it_gives_the_nodes_of_the_launch_after_ranks_have_moved(self):
        for mode in ("launch", "prologue"):
            with self.subTest(mode):
                self.assertEqual(self.survived(*self.LAYOUT, *lose(SECOND), mode=mode), self.expected)

    def test_it_gives_the_current_nodes_on_request(self):
        self.assertEqual(sizes(self.survived(*self.LAYOUT, *lose(SECOND), mode="current")), "7777777")

    def test_a_resumed_job_is_a_new_launch(self):
        self.assertEqual(sizes(self.resumed([], hosts(2, 5), mode="launch")), "2255555")

    def test_a_saved_communicator_keeps_its_members_and_bits_on_other_nodes(self):
        self.assertEqual(self.resumed(self.LAYOUT, hosts(2, 5), mode="saved"), self.expected)

    def test_a_hint_that_it_does_not_know_is_named(self):
        job = jobs.mpirun("-n", 1, SUMS, "nearest")
        self.assertNotEqual(job.status, 0)
        self.assertIn("encore_nodes is 'nearest'; use launch or current", job.stderr)


if __name__ == "__main__":
    unittest.main()
