"""The commands that start an agent, through a real sshd, a real Slurm and `ip netns exec`."""

import os
import shlex
import unittest

from jobs import program
from network import NETNS_EXEC, WITH_HOST_NAMES, Network, wait_until
from network_slurm import Slurm
from network_ssh import start_sshd

PLAN = program("launch_plan")
AWKWARD = ["", "a  b", "it's", '"', "$HOME", "`id`", "*", "\\", "a!b", "x=y", "-n", "~", "#", "a\nb", "é", ";", "%j"]
SHOW = '#!/bin/sh\nhostname; [ -t 0 ] || cat; printf "<%s>" "$@"; exit 3\n'


def start_on(host, *words):
    return ["env", f"START_ON={host}", str(PLAN), *map(str, words)]


class Starters(unittest.TestCase):
    def setUp(self):
        self.net = self.enterContext(Network(3))
        self.show = self.net.folder / "my 'odd' \"program\""
        self.show.write_text(SHOW)
        self.show.chmod(0o755)

    def assert_arrives(self, host, words):
        done = self.net.run(*words, self.show, *AWKWARD, "COLON", stdin="secret\n")
        expected = f"{host}\nsecret\n" + "".join(f"<{word}>" for word in [*AWKWARD, ":"])
        self.assertEqual((done.status, done.stdout), (3, expected), done.stderr)

    def test_a_given_command(self):
        self.assert_arrives("n2", start_on("n2", *WITH_HOST_NAMES))
        self.assertIn(self.net.address("n2"), self.net.output(*start_on("n2", *NETNS_EXEC, "ip", "address")))

    def test_ssh(self):
        start_sshd(self.net)
        self.assert_arrives("n2", start_on("n2"))
        self.assert_arrives("n1", start_on("root@n1", "--launch-agent", "ssh -q"))

        script = "echo begun; cat; until [ -e $0/go ]; do sleep 0.02; done; touch $0/outlived"
        child = start_on("n3", "sh", "-c", script, self.net.folder)
        self.net.start(*start_on("n2", *child)).expect("begun")
        self.net.kill("n2")
        (self.net.folder / "go").touch()
        wait_until((self.net.folder / "outlived").exists, "the process whose starter was killed")

        refused = self.net.run(*start_on("n2", "true"))
        self.assertEqual(refused.status, 255)
        self.assertIn("n2", refused.stderr)

    def test_srun(self):
        Slurm(self.net)
        allocate = ["salloc", "--quiet", "--nodes=3", f"--ntasks-per-node={os.cpu_count()}"]
        misleading = ["env", "SLURM_LABELIO=1", "SLURM_UNBUFFEREDIO=1", "SRUN_CPUS_PER_TASK=1", "SLURM_MPI_TYPE=no"]
        self.assert_arrives("n2", [*allocate, *misleading, *start_on("n2")])

        # From within a bound step, to a node that is busy with another.
        nested = start_on("n2", *start_on("n1", "sh", "-c", "hostname; nproc --all; nproc"))
        step = ["srun", "--nodes=1", "--ntasks=1", "--nodelist=n1", "--cpu-bind=map_cpu:0"]
        script = f"{shlex.join([str(PLAN), 'prog'])} | grep ^names; {shlex.join(step + nested)}"
        shown = self.net.output(*allocate, "sh", "-c", script).split()
        self.assertEqual(shown, ["names", "n1", "n2", "n3", "n1", *[str(os.cpu_count())] * 2])

    def test_srun_in_allocations_of_other_shapes(self):
        Slurm(self.net, cpus=4)
        script = f"{shlex.join([str(PLAN), 'prog'])} | grep ^homes; {shlex.join(start_on('n2', 'hostname'))}"
        for shape, homes in (
            ("--ntasks=5", "0 0 0 0 1"),
            ("--nodes=2 --mem=100 --exclusive", "0 0 0 0 1 1 1 1"),
            ("--nodes=3 --ntasks-per-node=2 --cpus-per-task=2 --mem-per-cpu=10", "0 0 1 1 2 2"),
        ):
            shown = self.net.output("salloc", *shape.split(), "sh", "-c", script)
            self.assertEqual(shown.split(), f"homes {homes} n2".split(), shape)


if __name__ == "__main__":
    unittest.main()
