"""The test cluster does what other tests rely on. Only plain programs run here."""

import signal
import statistics
import sys
import unittest
from pathlib import Path

from jobs import command
from network import HEAD, Network, wait_until
from network_slurm import Slurm

PYTHON = [sys.executable, "-S", "-u", "-c"]

ECHO = """
import socket
line = socket.socket(type=socket.SOCK_DGRAM)
line.bind(("", 7))
print("ready")
while True:
    line.sendto(*line.recvfrom(2000))
"""

# Prints the milliseconds of each round trip that came back in time.
PING = """
import socket, sys, time
line = socket.socket(type=socket.SOCK_DGRAM)
line.connect((sys.argv[1], 7))
line.settimeout(float(sys.argv[3]))
for _ in range(int(sys.argv[2])):
    began = time.monotonic()
    line.send(bytes(1000))
    try:
        line.recv(2000)
        print((time.monotonic() - began) * 1000)
    except socket.timeout:
        pass
"""

SINK = """
import socket
door = socket.create_server(("", 9))
print("ready")
print(len(door.accept()[0].makefile("rb").read()))
"""

SOURCE = """
import socket, sys
socket.create_connection((sys.argv[1], 9)).sendall(bytes(int(sys.argv[2])))
"""


class Links(unittest.TestCase):
    def setUp(self):
        self.net = self.enterContext(Network(3))
        self.servers = {node: self.net.start(*PYTHON, ECHO, on=node) for node in self.net.nodes}
        for server in self.servers.values():
            server.expect("ready")

    def ping(self, source, target, count=1, patience=30):
        return list(map(float, self.net.output(*PYTHON, PING, target, count, patience, on=source).split()))

    def test_hosts_have_names_and_count_their_traffic(self):
        self.assertEqual(self.net.output("hostname", on="n2"), "n2\n")
        self.assertIn(self.net.address("n3"), self.net.output("ip", "netns", "exec", "n3", "ip", "address", on="n1"))
        self.assertEqual(len(self.ping("n1", "n2", 100)), 100)
        self.assertGreater(min(self.net.traffic("n1") + self.net.traffic("n2")), 100_000)
        self.assertLess(max(self.net.traffic("n3")), 10_000)

    def test_a_node_is_cut_off_and_healed(self):
        self.net.cut("n2")
        self.assertFalse(self.ping(HEAD, "n2", patience=0.2) + self.ping("n2", "n1", patience=0.2))
        self.assertTrue(self.ping(HEAD, "n1"))
        self.net.heal("n2")
        self.assertTrue(self.ping(HEAD, "n2"))

    def test_a_pair_is_cut_and_healed(self):
        self.net.cut_pair("n1", "n2")
        self.assertFalse(self.ping("n1", "n2", patience=0.2))
        self.assertTrue(self.ping("n1", "n3") and self.ping("n3", "n2"))
        self.net.heal_pair("n1", "n2")
        self.assertTrue(self.ping("n1", "n2"))

    def test_only_that_nodes_processes_are_killed(self):
        self.net.output("setsid", "--fork", "sleep", "600", on="n2")
        self.assertEqual(self.net.power_off("n2"), 2)
        self.assertEqual(self.servers["n2"].finish().status, -signal.SIGKILL)
        self.assertEqual([len(self.net.processes(host)) for host in self.net.hosts], [0, 1, 0, 1])
        self.assertEqual(self.net.signal("n1", signal.SIGTERM), 1)
        self.assertEqual(self.servers["n1"].finish().status, -signal.SIGTERM)

    def test_one_packet_in_a_hundred_is_lost(self):
        self.net.lose_packets()
        answers = self.ping("n1", "n2", 5000, patience=0.005)
        lost = self.net.packets_lost()
        self.assertTrue(40 < lost < 180, lost)
        self.assertLessEqual(len(answers), 5000 - lost)

    def test_a_stream_arrives_whole_through_loss_and_jitter(self):
        self.net.lose_packets()
        self.net.add_jitter()
        sink = self.net.start(*PYTHON, SINK, on="n2")
        sink.expect("ready")
        self.net.output(*PYTHON, SOURCE, "n2", 2 << 20, on="n1")
        self.assertEqual(sink.finish().stdout.split(), ["ready", str(2 << 20)])
        self.assertGreater(self.net.packets_lost(), 0)

    def test_packets_are_delayed_unevenly(self):
        self.net.add_jitter(["n2"])
        times = self.ping("n1", "n2", 50)
        self.assertEqual(len(times), 50)
        self.assertGreater(statistics.mean(times), 6)
        self.assertGreater(statistics.stdev(times), 2)


class Whole(unittest.TestCase):
    def test_64_nodes_beside_another_network(self):
        with Network(64) as large, Network(1) as small:
            large.start(*PYTHON, ECHO, on="n64").expect("ready")
            self.assertTrue(large.output(*PYTHON, PING, "n64", 1, 30, on="n1"))
            self.assertEqual(small.run("getent", "hosts", "n64").status, 2)

    def test_a_killed_test_leaves_nothing(self):
        with Network(1) as probe:  # which skips without root
            script = (
                "import network, os\n"
                "net = network.Network(2).__enter__()\n"
                "print(net.keeper_pid, net.start('sleep', 600, on='n1').process.pid, flush=True)\n"
                "net.started[0].wait_until(lambda: net.processes('n1'), 'sleep')\n"
                "os.kill(os.getpid(), 9)"
            )
            done = command(sys.executable, "-B", "-c", script, env={"TMPDIR": str(probe.folder)})
            self.assertEqual(done.returncode, -signal.SIGKILL, done.stderr)
            links = [Path(f"/proc/{pid}/ns/net") for pid in done.stdout.split()]
            self.assertEqual(len(links), 2)
            wait_until(lambda: not any(link.exists() for link in links), "the keeper's clean-up")
            self.assertEqual(list(probe.folder.iterdir()), [])


class Batch(unittest.TestCase):
    def setUp(self):
        self.net = self.enterContext(Network(3))
        self.slurm = Slurm(self.net)

    def test_srun_with_each_interface_for_mpi(self):
        for kind, variable in (("none", "SLURM_PROCID"), ("pmi2", "PMI_RANK"), ("pmix", "PMIX_RANK")):
            shown = self.net.output("srun", "-N3", f"--mpi={kind}", "sh", "-c", f"echo $(hostname)=${variable}")
            self.assertEqual(sorted(shown.split()), ["n1=0", "n2=1", "n3=2"], kind)

    def test_a_job_requeues_itself(self):
        script = 'srun hostname; [ -n "$SLURM_RESTART_COUNT" ] || { scontrol requeue $SLURM_JOB_ID; sleep 60; }'
        job = self.slurm.submit("--requeue", "--open-mode=append", "--wrap", script)
        shown = self.slurm.finish(job)
        self.assertEqual((shown["JobState"], shown["Restarts"]), ("COMPLETED", "1"))
        self.assertEqual(self.slurm.output(job).splitlines().count("n1"), 2)

    def test_no_kill_outlives_a_node_which_can_come_back(self):
        script = "echo begun; until [ -e go ]; do sleep 0.05; done; srun -N1 -n1 -w n2 hostname"
        job = self.slurm.submit("--no-kill", "-N3", "--wrap", script)
        self.slurm.wait_until(lambda: "begun" in self.slurm.output(job), "the job's start")
        self.net.kill("n3")
        self.slurm.mark_down("n3")
        (self.net.folder / "go").touch()
        self.assertEqual(self.slurm.finish(job)["JobState"], "COMPLETED")
        self.assertIn("n2", self.slurm.output(job).splitlines())
        self.slurm.boot(["n3"])
        self.assertEqual(self.net.output("srun", "-w", "n3", "hostname"), "n3\n")


if __name__ == "__main__":
    unittest.main()
