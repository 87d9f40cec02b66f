"""One run that goes through every way of starting under a real Slurm. The soak has the details."""

import unittest

import jobs
from launchers import HALO_BYTES, HEAT, STOPPING, checksum, traffic_during
from network import Network
from network_slurm import Slurm


class Relay(unittest.TestCase):
    def test_pmi2_then_pmix_then_mpirun_which_loses_a_node(self):
        net = self.enterContext(Network(2))
        Slurm(net)
        for epoch, interface in enumerate(("pmi2", "pmix"), start=1):
            words = ["srun", "-N2", f"--mpi={interface}", *HEAT, "files"]
            job, traffic = traffic_during(net, net.nodes, lambda words=words: net.run(*words, env=STOPPING))
            self.assertEqual(job.status, 75, job.stderr)
            self.assertIn(f"stopped at epoch {epoch}", job.stderr)
            self.assertGreater(traffic, 50 * HALO_BYTES)

        mpirun = [jobs.MPIRUN, "--checkpoint-dir=saved", "--resume", "--inject=node:host=n2,epoch=3"]
        job = net.run("salloc", "-N2", "--no-kill", *mpirun, *HEAT, "files")
        self.assertEqual((job.status, len(checksum(job))), (0, 1), job.stderr)
        self.assertEqual(checksum(job), checksum(net.mpirun(*HEAT, "alone")))
        self.assertIn("resuming after step 100", job.stderr)
        self.assertIn("lost node n2", job.stderr)


if __name__ == "__main__":
    unittest.main()
