"""Flow control, connections on demand, strangers at a rank's ports, and a libfabric that is missing or does not fit."""

import contextlib
import os
import random
import re
import socket
import struct
import subprocess
import unittest

import jobs
from fabrics import FORCED, TRAFFIC, posing_as, seen, soak


class Traffic(contextlib.ExitStack):
    """A job of traffic.c that the test talks to."""

    def __init__(self, ranks, *arguments):
        super().__init__()
        self.mpirun = self.enter_context(
            subprocess.Popen(
                list(map(str, [jobs.MPIRUN, "--timeout", 60, "-n", ranks, TRAFFIC, *arguments])),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                env=os.environ | FORCED,
            )
        )
        self.callback(self.mpirun.kill)
        self.output = ""

    def read_until(self, word, count=1):
        while self.output.count(word) < count:
            line = self.mpirun.stdout.readline()
            assert line, f"the job ended before '{word}'\n{self.output}"
            self.output += line

    def numbers(self, label):
        return [int(number) for number in re.findall(rf"{label} (\d+)", self.output)]

    def go_on(self):
        self.mpirun.stdin.write("\n")
        self.mpirun.stdin.flush()

    def finish(self):
        self.mpirun.stdin.close()
        self.output += self.mpirun.stdout.read()
        assert self.mpirun.wait() == 0, self.output


class Flow(unittest.TestCase):
    def flood(self, ranks, words):
        """Returns how many messages each sender got rid of while the receiver took none."""
        with Traffic(ranks, "flood", words) as job:
            job.read_until("held", ranks - 1)
            job.go_on()
            job.finish()
        self.assertEqual(len(job.numbers("held after")), ranks - 1, job.output)
        if not jobs.SANITIZE:  # a sanitizer holds freed memory back
            self.assertLess(max(job.numbers("grew")), 16 << 10, job.output)
        return job.numbers("held after")

    def test_a_sender_stays_within_its_window(self):
        self.assertLessEqual(max(self.flood(2, 1)), 256)

    def test_a_receiver_that_serves_one_sender_does_not_fill_up_with_another_s_messages(self):
        self.assertLessEqual(max(self.flood(3, 3000)), (2 << 20) // 24000 + 1)


class Connections(unittest.TestCase):
    def test_a_rank_connects_only_to_those_that_it_talks_to(self):
        job = jobs.mpirun("-n", 6, TRAFFIC, "neighbours", env=FORCED)
        self.assertEqual((job.status, job.stdout), (0, "0 2\n" * 6), job.stderr)


def introduction(own_port):
    """The request for a connection, in the words of libfabric's TCP provider."""
    return (
        struct.pack("<BB", 3, 0)
        + struct.pack(">H", 8)
        + struct.pack("<IQQQ", 0, 0, 0, 1)
        + (struct.pack(">BBHI", 0, 0, own_port, os.getpid()))
    )


def message(payload, claimed_bytes=None):
    return struct.pack("<BBHBBBBQ", 3, 0, 0, 0, 0, 16, 0, 16 + (claimed_bytes or len(payload))) + payload


class Strangers(unittest.TestCase):
    def connect(self, port, introduced=False):
        stranger = self.enterContext(socket.create_connection(("127.0.0.1", port), timeout=60))
        if introduced:
            stranger.sendall(introduction(stranger.getsockname()[1]))
            self.assertEqual(stranger.recv(256)[:2], b"\3\1", "the provider did not accept the connection")
        return stranger

    def visit(self, manner):
        """Does that to both ports of both ranks, between rounds of their traffic."""
        with Traffic(2, "host") as job:
            job.read_until("waiting")
            job.read_until("port", 4)
            for port in job.numbers("port"):
                manner(port)
            job.go_on()
            job.read_until("waiting", 2)
            job.finish()
        self.assertRegex(job.output, r"\A(port \d+\n|waiting\n)+\Z")

    def test_silence_and_garbage_disturb_nothing(self):
        noise = random.Random(1).randbytes

        def manner(port):
            self.connect(port)
            self.connect(port).close()
            for garbage in (b"\0", b"GET / HTTP/1.1\r\n\r\n", noise(4000), introduction(1)[:20]):
                self.connect(port).sendall(garbage)
            self.connect(port, introduced=True).sendall(noise(4000))
            packets = [message(noise(size)) for size in (0, 1, 63, 64, 65, 1000)]
            self.connect(port, introduced=True).sendall(b"".join(packets * 10) + message(b"", 1 << 40))

        self.visit(manner)

    def test_packets_that_never_end_do_not_use_up_the_receives(self):
        def manner(port):
            for _ in range(60):
                self.connect(port, introduced=True).sendall(message(b"begun", 1000))

        self.visit(manner)

    def test_packets_without_the_job_s_seal_are_dropped(self):
        job = soak("-n", 2, env=posing_as("psm3", CHECKER_MISCHIEF="forge"))
        self.assertEqual((job.status, job.stdout, job.report["faults"]), (0, soak("-n", 2).stdout, []), job.stderr)
        self.assertGreater(seen(job, "copies"), 100)


class Errors(unittest.TestCase):
    def assert_refused(self, cause, env, wrapper=()):
        job = jobs.mpirun("--recovery=stages", "-n", 2, *wrapper, TRAFFIC, "sizes", env=env)
        self.assertNotEqual(job.status, 0)
        self.assertRegex(job.stderr, cause)
        self.assertEqual(job.report["faults"], [])

    def test_what_is_missing_or_misspelt_is_named(self):
        for setting, value, cause in (
            ("ENCORE_TRANSPORT", "tcp", "ENCORE_TRANSPORT is 'tcp'; use auto or ofi"),
            ("ENCORE_PROVIDER", "carrier_pigeon", r"libfabric \d+\.\d+ has no provider 'carrier_pigeon'.*fi_info"),
            ("FI_PROVIDER", "carrier_pigeon,tcp", "has no provider 'carrier_pigeon'"),
            ("ENCORE_LIBFABRIC", "/no/libfabric.so", "cannot load /no/libfabric.so.*install libfabric"),
            ("ENCORE_LIBFABRIC", "libm.so.6", "libm.so.6 has no function fi_"),
        ):
            with self.subTest(value):
                self.assert_refused(cause, FORCED | {setting: value})

    def test_ranks_with_different_providers_name_both(self):
        wrapper = ["sh", "-c", 'test $ENCORE_RANK = 0 || export ENCORE_PROVIDER=cxi; exec "$@"', "sh"]
        cause = r"uses libfabric's provider '(efa', but rank 1 uses 'cxi|cxi', but rank 0 uses 'efa)'.*ENCORE_PROVIDER"
        self.assert_refused(cause, posing_as("efa"), wrapper)

    def test_a_job_on_one_node_does_not_need_libfabric(self):
        env = {"ENCORE_TRANSPORT": "auto", "ENCORE_LIBFABRIC": "/no/libfabric.so"}
        self.assertEqual(jobs.mpirun("-n", 2, TRAFFIC, "sizes", env=env).status, 0)


if __name__ == "__main__":
    unittest.main()
