"""What users see of a job's agents: their launch, the streams and signals that they relay, and their end."""

import contextlib
import hashlib
import os
import random
import signal
import socket
import subprocess
import unittest
from pathlib import Path

from jobs import MPIRUN, SANITIZE, command, mpirun
from network import wait_until
from nodes import HERE, A, B, C, D, on, status_of

# isort: split
from live import LIMIT_S, LaunchTest, python, read_until, resident_kib
from test_streams import FLOOD

WAITS = ["sh", "-c", "echo rank $ENCORE_RANK pid $$; exec sleep 600"]


def listening_ports(pid):
    own = {os.readlink(path) for path in Path(f"/proc/{pid}/fd").iterdir()}
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    return [int(row[1].split(":")[1], 16) for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own]


class Launch(LaunchTest):
    def test_agents_form_a_tree_that_outlives_a_parent(self):
        job = self.start(*on(A), "--spare-hosts", f"{B},{C},{D}", "--fanout", 1, *HERE, "sh", "-c", "echo $PPID; cat")
        chain = [int(job.expect("\n"))]
        while len(chain) < 4:
            children = Path(f"/proc/{chain[-1]}/task/{chain[-1]}/children").read_text().split()
            (child,) = (int(pid) for pid in children if status_of(pid, "Name") == "mpirun")
            chain.append(child)
        agents = [self.hold(pid) for pid in chain]
        for pid in chain:
            self.assertEqual(Path(f"/proc/{pid}/cmdline").read_text().split("\0")[1:], ["--be-agent", ""])
        self.kill(chain[1])
        read_until(job.process.stderr.fileno(), f"lost node {B}: its agent has died".encode())
        self.assertEqual((job.finish(b"still here\n"), job.stdout), (0, "still here\n"))
        self.assertEqual(job.report()["lost_hosts"], [B])
        self.assert_ended(agents, LIMIT_S)

    def test_a_command_that_fails_is_quoted_with_its_host(self):
        script = f'test $0 != {C} || {{ echo no way to $0 >&2; exit 7; }}; exec "$@"'
        for fanout in (1, 16):
            job = mpirun(*on(A, B, C), "--fanout", fanout, "--launch-agent", f"sh -c '{script}'", "echo", "ran")
            self.assertEqual((job.status, job.stdout), (1, ""))
            self.assertIn(f"cannot start an agent on {C}: sh exited with status 7\n  no way to {C}\n", job.stderr)
        self.assert_one_line(mpirun(*on(A, B), "--launch-agent", "no-such", "true"), 1, f"{A}: cannot run no-such")

    def test_a_host_that_never_joins_is_named_and_its_command_ended(self):
        script = f'test $0 != {B} || {{ echo $$ >pid; exec sleep 600; }}; exec "$@"'
        job = self.start(
            *on(A, B), "--launch-timeout", 1, "--launch-agent", f"sh -c '{script}'", "true", cwd=self.folder
        )
        self.assertEqual(job.finish(), 1)
        self.assertRegex(job.stderr, f"{B} did not join within 1 s")
        self.assertFalse(Path("/proc", (self.folder / "pid").read_text().strip()).exists())

    def test_an_agent_says_what_is_wrong_with_its_invitation(self):
        self.assertIn("needs the standard input", command(MPIRUN, "--be-agent", input="").stderr)
        self.assertIn("another version", command(MPIRUN, "--be-agent", input="Encore cluster 0\n").stderr)

    def test_a_missing_interface_is_named(self):
        job = mpirun(*on(A, B), "--iface", "nosuch0", "true")
        self.assertEqual(job.status, 1)
        self.assertIn("no address on --iface nosuch0", job.stderr)

    def test_strangers_disturb_nothing(self):
        def pester(pid):
            (port,) = wait_until(lambda: listening_ports(pid), "a port")
            long_frame = b"\xe7nc\x01\xff\xff\xff\x0f"
            wrong_proof = (b"\xe7nc\x00\x20\x00\x00\x00" + bytes(32)) * 2
            for bytes_ in (b"GET / HTTP/1.0\r\n\r\n", random.Random(1).randbytes(9000), long_frame, wrong_proof):
                with socket.create_connection(("127.0.0.1", port), LIMIT_S) as stranger:
                    stranger.sendall(bytes_)
                    with contextlib.suppress(ConnectionResetError):
                        while stranger.recv(100):
                            pass
            for _ in range(200):
                self.enterContext(socket.create_connection(("127.0.0.1", port), LIMIT_S))

        os.mkfifo(self.folder / "gate")
        gated = ["--launch-agent", f"sh -c 'test $0 = {A} || cat gate; exec \"$@\"'"]
        job = self.start(*on(A, B), *gated, "sh", "-c", "test $ENCORE_RANK = 1 || echo $PPID; cat", cwd=self.folder)
        pester(job.process.pid)
        (self.folder / "gate").write_text("")
        pester(int(job.expect("\n")))
        self.assertEqual(listening_ports(job.process.pid), [])
        self.assertEqual((job.finish(b"calm\n"), job.stdout, job.stderr), (0, "calm\n", ""))


class Streams(LaunchTest):
    def test_input_reaches_rank_0_from_a_pipe_or_a_file(self):
        data = random.Random(1).randbytes(3 << 20)
        (self.folder / "input").write_bytes(data)
        expected = [f"[{rank}] {hashlib.md5(part).hexdigest()}  -" for rank, part in enumerate((data, b""))]
        with open(self.folder / "input") as file:
            for stdin, piped in ((subprocess.PIPE, data), (file, None)):
                job = self.start("--tag-output", *on(A, B), "md5sum", stdin=stdin)
                self.assertEqual((job.finish(piped), sorted(job.stdout.splitlines())), (0, expected))

    def test_long_output_arrives_whole_and_in_whole_lines(self):
        job = mpirun(*on(f"{A}:2", B), "sh", "-c", "yes $ENCORE_RANK$ENCORE_RANK | head -n 400000; echo end >&2")
        self.assertEqual([job.stdout.count(f"{rank}{rank}\n") for rank in range(3)], [400000] * 3)
        self.assertEqual((job.status, len(job.stdout), job.stderr), (0, 3 * 3 * 400000, "end\n" * 3))

    def test_a_stalled_reader_blocks_the_ranks_but_not_mpirun(self):
        flood = FLOOD.replace('os.write(2, b"blocked\\n")', 'open("blocked", "w")')
        job = self.start(*on(A, B), *python(flood), cwd=self.folder)
        wait_until((self.folder / "blocked").exists, "a rank to be blocked")
        self.assertLess(resident_kib(job.process.pid), (256 if SANITIZE else 8) << 10)
        job.process.terminate()
        self.assertEqual(job.process.wait(LIMIT_S), 128 + signal.SIGTERM)


class Endings(LaunchTest):
    def start_waiting(self, *options, **popen):
        job = self.start(*on(A, B), *options, *WAITS, **popen)
        ranks = job.pids(2)
        agents = [int(status_of(pid, "PPid")) for pid in ranks]
        self.all = [self.hold(pid) for pid in ranks + agents]
        return job, ranks, agents

    def test_a_rank_s_failure_ends_the_job(self):
        job = mpirun(*on(A, B), "sh", "-c", "test $ENCORE_RANK = 0 && exec sleep 600; exit 3")
        self.assert_one_line(job, 3, "rank 1 exited with status 3")

    def test_a_program_that_cannot_start_is_named_with_its_host(self):
        program = self.folder / "script"
        program.write_text("#!/no/such\n")
        program.chmod(0o755)
        self.assert_one_line(mpirun(*on(A, B), program), 127, ": cannot run")

    def test_a_signal_reaches_every_rank(self):
        job, _, _ = self.start_waiting()
        job.process.terminate()
        self.assertEqual(job.finish(), 128 + signal.SIGTERM)
        self.assert_ended(self.all)

    def test_nothing_outlives_mpirun(self):
        job, _, _ = self.start_waiting()
        job.process.kill()
        self.assert_ended(self.all, LIMIT_S)

    def test_a_plain_job_ends_with_a_node(self):
        job, _, agents = self.start_waiting()
        self.kill(agents[1])
        self.assertEqual(job.finish(), 128 + signal.SIGKILL)
        self.assertIn(f"lost node {B}", job.stderr)
        self.assert_ended(self.all, LIMIT_S)

    def test_a_stopped_agent_is_fenced_all_the_same(self):
        job, ranks, agents = self.start_waiting("--node-timeout", 1.5)
        job.process.send_signal(signal.SIGSTOP)  # so that it is not mpirun that ends them
        signal.pidfd_send_signal(self.hold(agents[1]), signal.SIGSTOP)
        self.assert_ended(self.all, LIMIT_S)
        job.process.send_signal(signal.SIGCONT)
        self.assertNotEqual(job.finish(), 0)

    def test_a_suspended_job_loses_no_node(self):
        job, ranks, agents = self.start_waiting("--node-timeout", 1.5, process_group=0)
        job.process.send_signal(signal.SIGTSTP)
        wait_until(lambda: all(status_of(pid, "State") == "T" for pid in [job.process.pid, *ranks]), "the stop")
        with self.assertRaises(subprocess.TimeoutExpired):
            job.process.wait(1.7)
        job.process.send_signal(signal.SIGCONT)
        wait_until(lambda: all(status_of(pid, "State") != "T" for pid in ranks), "the ranks to go on")
        job.process.terminate()
        self.assertEqual(job.finish(), 128 + signal.SIGTERM)
        self.assertNotIn("lost", job.stderr)


if __name__ == "__main__":
    unittest.main()
