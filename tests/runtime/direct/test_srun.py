"""Programs that a real srun starts directly, through each of its interfaces."""

import unittest

from launchers import MANNERS, Launcher
from network import Network
from network_slurm import Slurm


class Srun(Launcher):
    def setUp(self):
        self.net = self.enterContext(Network(3))
        Slurm(self.net)

    def words(self, nodes, ranks):
        where = ["--nodelist", ",".join(self.net.nodes[:nodes]), "-N", nodes, "-m", "cyclic", "--overcommit"]
        return ["srun", "--quiet", f"--mpi={self.interface}", *where, "-n", ranks]


class Pmix(Srun, unittest.TestCase):
    interface = "pmix"


class Pmi2(Srun, unittest.TestCase):
    interface = "pmi2"

    def test_with_no_interface_the_ranks_refuse_to_run_apart(self):
        job = self.net.run("srun", "--mpi=none", "-N2", MANNERS, "hello")
        self.assertEqual((job.status != 0, job.stdout), (True, ""))
        self.assertIn("this is one of 2 processes", job.stderr)

    def test_mpirun_within_a_step_starts_its_own_ranks(self):
        job = self.run_on(1, 1, MANNERS.parents[2] / "bin" / "mpirun", "-n", 2, MANNERS, "hello")
        self.assertEqual(sorted(job.stdout.splitlines()), [f"rank {rank} of 2 in section 0" for rank in (0, 1)])


if __name__ == "__main__":
    unittest.main()
