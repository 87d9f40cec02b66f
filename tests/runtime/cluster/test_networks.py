"""Agents on network namespaces: a real sshd, hosts that do not answer, and links that fail."""

import ctypes
import os
import subprocess
import unittest

import jobs
import nodes  # noqa: F401 (it extends the path)
from network import HEAD, NETNS_EXEC, Network, wait_until
from network_ssh import start_sshd

# isort: split
from disk import LAST, TALLY, told, undisturbed

PTRACE_SEIZE, PTRACE_INTERRUPT, WAIT_ALL = 0x4206, 0x4207, 0x40000000
AWKWARD = ["", "a  b", "it's", '"', "$HOME", "`id`", "*", "\\", "a!b", "-n", "~", "a\nb", "é", ";"]


class Networks(unittest.TestCase):
    def setUp(self):
        self.net = self.enterContext(Network(4))

    def start_tally(self, *options, **more):
        job = self.net.start_mpirun(*options, TALLY, LAST, stdin=subprocess.PIPE, **more)
        job.expect("entered 0")
        os.write(job.process.stdin.fileno(), b"..")
        job.expect("committed 2")
        return job

    def test_a_tree_of_ssh_leaves_arguments_and_environment_as_they_are(self):
        start_sshd(self.net)
        show = 'test $ENCORE_RANK != 2 || printf "<%s>" "$(hostname)" "$PWD" "$ODD" "$SET" "$@"'
        odd = "".join(AWKWARD)
        options = ["--host", "n1,n2,n3", "--fanout", 1, "-x", f"SET={odd}"]
        job = self.net.mpirun(*options, "sh", "-c", show, "sh", *AWKWARD, env={"ODD": odd})
        expected = "".join(f"<{word}>" for word in ["n3", self.net.folder, odd, odd, *AWKWARD])
        self.assertEqual((job.status, job.stdout, job.stderr), (0, expected, ""))

        self.net.cut("n2")
        job = self.net.mpirun("--host", "n2", "--launch-timeout", 0.5, "true")
        self.assertEqual(
            (job.status, job.stderr), (1, "mpirun: host n2 did not join within 0.5 s (--launch-timeout)\n")
        )
        job = self.net.mpirun("--host", "n1,nowhere", "true")
        self.assertRegex(job.stderr, "cannot start an agent on nowhere: ssh exited with status 255\n.*resolve")

    def test_mpirun_s_own_machine_can_be_a_node(self):
        start_sshd(self.net, ["n1"])
        job = self.net.mpirun("--host", "localhost,n1", "--inject", "node:host=n1,epoch=2", TALLY, LAST)
        self.assertEqual((job.status, told(job.stdout, "result")), (0, [undisturbed()]), job.stderr)
        self.assertEqual(job.report["lost_hosts"], ["n1"])

    def test_iface_chooses_the_network(self):
        for number, host in enumerate(self.net.hosts, start=1):
            self.net.configure(f"ip -n {host} address add 10.88.0.{number}/24 dev eth0")
        job = self.start_tally(*NETNS_EXEC, "--host", "n1,n2", "--iface", "10.88.0.0/24")
        connections = self.net.output("ss", "--tcp", "--numeric", on="n1")
        self.assertIn("10.88.0.3", connections)
        self.assertNotIn("10.77.", connections)
        os.write(job.process.stdin.fileno(), b"." * LAST)
        self.assertEqual(job.finish().status, 0)

    def test_when_mpirun_s_node_is_lost_all_end_and_other_hosts_resume(self):
        options = [*NETNS_EXEC, "--node-timeout", 1.5, "--checkpoint-dir", "saved"]
        job = self.start_tally(*options, "--host", "n1,n2")
        job.wait_until((self.net.folder / "saved" / "epoch-2" / "manifest.json").exists, "the flush")
        self.net.cut(HEAD)
        wait_until(lambda: not self.net.processes("n1") and not self.net.processes("n2"), "the nodes to fence")
        self.net.kill(HEAD)
        job.finish()
        job = self.net.mpirun(*options, "--resume", "--host", "n3:2", TALLY, LAST, on="n1")
        self.assertEqual((job.status, told(job.stdout, "entered")), (0, [2]), job.stderr)
        self.assertEqual(told(job.stdout, "result"), [undisturbed()])

    @unittest.skipIf(jobs.SANITIZE, "it mostly waits")
    def test_of_two_nodes_that_cannot_reach_each_other_one_goes(self):
        job = self.start_tally(*NETNS_EXEC, "--host", "n1,n2", "--node-timeout", 1.5)
        self.net.cut_pair("n1", "n2")
        os.write(job.process.stdin.fileno(), b"." * 2 * LAST)
        done = job.finish()
        self.assertEqual((done.status, told(done.stdout, "result")), (0, [undisturbed()]), done.stderr)
        self.assertEqual(len(done.report["lost_hosts"]), 1)

    @unittest.skipIf(jobs.SANITIZE, "it mostly waits")
    def test_one_goes_too_if_only_their_ranks_talk(self):
        job = self.start_tally(*NETNS_EXEC, "--host", "n1,n2,n3,n4", "--node-timeout", 1.5)
        self.net.cut_pair("n1", "n2")  # the ring of partners is n1, n3, n2, n4
        os.write(job.process.stdin.fileno(), b"." * 4 * LAST)
        done = job.finish()
        calm = told(jobs.mpirun("-n", 4, TALLY, LAST).stdout, "result")
        self.assertEqual((done.status, told(done.stdout, "result")), (0, calm), done.stderr)
        self.assertIn("lost node n2: its connection with n1 has failed", done.stderr)

    def test_a_reset_proves_no_death_so_replacements_wait_for_the_fence(self):
        job = self.start_tally(*NETNS_EXEC, "--host", "n1,n2", "--node-timeout", 2)
        self.net.cut("n2")
        self.net.output("ss", "--kill", "--tcp", "dst", self.net.address("n2"))
        job.expect("lost node n2")
        self.assertEqual(self.net.processes("n2"), {})
        os.write(job.process.stdin.fileno(), b"." * 2 * LAST)
        done = job.finish()
        self.assertEqual((done.status, told(done.stdout, "result")), (0, [undisturbed()]), done.stderr)

    @unittest.skipIf(jobs.SANITIZE, "it mostly waits")
    def test_an_agent_that_is_stuck_is_lost(self):
        job = self.start_tally(*NETNS_EXEC, "--host", "n1,n2", "--node-timeout", 1.5)
        (agent,) = (pid for pid, line in self.net.processes("n2").items() if line[0] == str(jobs.MPIRUN))
        self.assertGreater(agent, 1)
        for request in (PTRACE_SEIZE, PTRACE_INTERRUPT):  # which stops the main thread alone
            self.assertEqual(ctypes.CDLL(None).ptrace(request, agent, None, None), 0)
        os.write(job.process.stdin.fileno(), b"." * 2 * LAST)
        job.expect("lost node n2")
        while os.WIFSTOPPED(os.waitpid(agent, WAIT_ALL)[1]):
            continue
        done = job.finish()
        self.assertEqual((done.status, told(done.stdout, "result")), (0, [undisturbed()]), done.stderr)


if __name__ == "__main__":
    unittest.main()
