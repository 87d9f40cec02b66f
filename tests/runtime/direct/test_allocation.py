"""mpirun within an allocation of a real Slurm, where it starts its agents through srun. No sshd runs."""

import os
import shlex
import subprocess
import unittest

import jobs
from launchers import HALO_BYTES, HEAT, LAST, TALLY, checksum, told, traffic_during, undisturbed
from network import Network
from network_slurm import Slurm


class Allocation(unittest.TestCase):
    def setUp(self):
        self.net = self.enterContext(Network(3))
        self.slurm = Slurm(self.net)

    def run_batch(self, options, *arguments):
        job = self.slurm.submit(*options, "--wrap", shlex.join(map(str, [jobs.MPIRUN, *arguments])))
        self.assertEqual(self.slurm.finish(job)["JobState"], "COMPLETED", self.slurm.output(job))
        return jobs.Job(0, self.slurm.output(job), "", {})

    def test_nodes_and_slots_are_the_allocation_s(self):
        show = ["sh", "-c", "echo $ENCORE_RANK@$(hostname)"]
        job = self.run_batch(["-N2", "--nodelist=n2,n3", "--ntasks-per-node=2", "--overcommit"], *show)
        self.assertEqual(sorted(job.stdout.split()), ["0@n2", "1@n2", "2@n3", "3@n3"])

    def test_messages_cross_the_network(self):
        job, traffic = traffic_during(self.net, ["n1", "n2"], lambda: self.run_batch(["-N2"], *HEAT, "files"))
        self.assertEqual(checksum(job), checksum(self.net.mpirun(*HEAT, "alone")))
        self.assertGreater(traffic, 200 * HALO_BYTES)

    def test_a_node_that_loses_power_is_replaced_by_a_spare(self):
        words = ["salloc", "-N3", "--no-kill", jobs.MPIRUN, "--spare-hosts", "n3", TALLY, LAST]
        job = self.net.start(*words, stdin=subprocess.PIPE)
        job.expect("entered 0")
        self.assertEqual(self.net.output("squeue", "--steps", "--noheader", "--format=%j").split(), ["encore"] * 3)
        os.write(job.process.stdin.fileno(), b"..")
        job.expect("committed 2")
        self.assertGreater(self.net.power_off("n2"), 0)
        self.slurm.mark_down("n2")
        job.expect("lost node n2")
        os.write(job.process.stdin.fileno(), b".")
        job.expect("entered 2")
        self.assertIn([str(TALLY), str(LAST)], self.net.processes("n3").values())
        os.write(job.process.stdin.fileno(), b"." * LAST)
        done = job.finish()
        self.assertEqual((done.status, told(done.stdout, "result")), (0, [undisturbed()]), done.stderr)


if __name__ == "__main__":
    unittest.main()
