"""Programs that MPICH's mpiexec starts. It is the one in PATH, or the one that `scripts/test --soak` has fetched."""

import shutil
import unittest

import jobs
from launchers import MANNERS, Launcher
from network import Network
from network_ssh import start_sshd

HYDRA = shutil.which("mpiexec.hydra") or shutil.which("mpiexec.hydra", path=jobs.BUILD / "mpich" / "bin")


@unittest.skipUnless(HYDRA, "mpiexec.hydra not installed")
class Hydra(Launcher, unittest.TestCase):
    def setUp(self):
        self.net = self.enterContext(Network(3))
        start_sshd(self.net)

    def words(self, nodes, ranks):
        return [HYDRA, "-launcher", "ssh", "-hosts", ",".join(self.net.nodes[:nodes]), "-n", ranks]

    def test_sections_have_their_numbers(self):
        job = self.net.run(HYDRA, "-n", 1, MANNERS, "hello", ":", "-n", 2, MANNERS, "hello")
        expected = [f"rank {rank} of 3 in section {section}" for rank, section in enumerate((0, 1, 1))]
        self.assertEqual((job.status, sorted(job.stdout.splitlines())), (0, expected), job.stderr)


if __name__ == "__main__":
    unittest.main()
