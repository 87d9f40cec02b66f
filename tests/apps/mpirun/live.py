"""A job that a test talks to while it runs."""

import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from jobs import MPIRUN, program

MANNERS = program("manners")
LIMIT_S = 30

# Ways to start an MPI program. None of them lets the wrapper replace itself with the program.
SHELL = ["sh", "-c", '"$@"; exit $?', "sh"]
SWALLOWING_SHELL = ["sh", "-c", '"$@"; echo done', "sh"]
PYTHON = [sys.executable, "-S", "-c", "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"]
NEW_SESSION = [*PYTHON[:3], "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:], start_new_session=True))"]
WRAPPERS = [SHELL, SWALLOWING_SHELL, PYTHON, NEW_SESSION]


def python(script):
    return [sys.executable, "-S", "-c", script]


def read_until(descriptor, ending):
    data = b""
    while not data.endswith(ending):
        if not select.select([descriptor], [], [], LIMIT_S)[0]:
            raise TimeoutError(f"no {ending!r} after {data!r}")
        byte = os.read(descriptor, 1)
        if not byte:
            raise EOFError(f"no {ending!r} after {data!r}")
        data += byte
    return data.decode()


def resident_kib(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0])


class Live:
    def __init__(self, test, arguments, **options):
        self.test = test
        self.report_path = test.folder / f"report-{id(self)}.json"
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [MPIRUN, "--report", self.report_path, *map(str, arguments)]
        self.process = test.enterContext(subprocess.Popen(command, bufsize=0, **(streams | options)))
        test.addCleanup(self.process.kill)
        self.stdout = self.stderr = ""

    def expect(self, ending):
        return read_until(self.process.stdout.fileno(), ending.encode())

    def expect_error(self, ending):
        return read_until(self.process.stderr.fileno(), ending.encode())

    def pids(self, count):
        """Reads `count` lines that begin "rank R pid P", and returns the pids by rank."""
        found = {}
        while len(found) < count:
            words = self.expect("\n").split()
            if words[:1] == ["rank"]:
                found[int(words[1])] = int(words[3])
        return [found[rank] for rank in sorted(found)]

    def finish(self, stdin=None):
        stdout, stderr = self.process.communicate(stdin, timeout=LIMIT_S)
        self.stdout, self.stderr = (stdout or b"").decode(), (stderr or b"").decode()
        return self.process.returncode

    def report(self):
        return json.loads(self.report_path.read_text())


class LaunchTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()

    def start(self, *arguments, **options):
        return Live(self, arguments, **options)

    def hold(self, pid):
        """A pidfd, which cannot come to mean another process."""
        self.assertGreater(pid, 1)
        pidfd = os.pidfd_open(pid)
        self.addCleanup(os.close, pidfd)
        return pidfd

    def kill(self, pid):
        signal.pidfd_send_signal(self.hold(pid), signal.SIGKILL)

    def assert_ended(self, pidfds, within_s=0):
        survivors = [pidfd for pidfd in pidfds if not select.select([pidfd], [], [], within_s)[0]]
        for pidfd in survivors:
            signal.pidfd_send_signal(pidfd, signal.SIGKILL)
        self.assertEqual(survivors, [], "processes were left behind")

    def assert_one_line(self, job, status, text):
        self.assertEqual(job.status, status, job.stderr)
        self.assertRegex(job.stderr, r"\Ampirun: [^\n]*\n\Z")
        self.assertIn(text, job.stderr)
