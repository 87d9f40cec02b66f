"""A job that a test watches and attacks while it runs. Only its own ranks are ever signalled, and by pidfd."""

import contextlib
import os
import select
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import jobs

PATIENCE_S = 60


def has_ended(pidfd, wait_s=0):
    return bool(select.select([pidfd], [], [], wait_s)[0])


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


class RunningJob(contextlib.ExitStack):
    """It runs in a folder of its own, where its output goes to the files stdout and stderr."""

    def __init__(self, program, description):
        super().__init__()
        self.program = program.resolve()
        self.description = description  # for complaints
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.pidfds = {}  # by pid, oldest first, of the processes that have not been killed
        self.kills = 0

    def start(self, options, arguments):
        command = [jobs.MPIRUN, *options, self.program, *arguments]
        with open(self.folder / "stdout", "w") as stdout, open(self.folder / "stderr", "w") as stderr:
            self.mpirun = subprocess.Popen(
                list(map(str, command)), cwd=self.folder, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
            )
        self.callback(self.clean_up)

    def clean_up(self):
        self.mpirun.kill()
        self.mpirun.wait()
        for pidfd in self.pidfds.values():
            os.close(pidfd)

    def require(self, condition, complaint):
        if not condition:
            stderr = (self.folder / "stderr").read_text()[-3000:]
            raise AssertionError(f"{complaint} ({self.description}, after {self.kills} kills)\n{stderr}")

    def wait_until(self, condition, what):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            self.require(self.mpirun.poll() is None, f"the job ended before {what}")
            self.require(time.monotonic() < deadline, f"the job hung before {what}")
            time.sleep(0.0002)

    def find_ranks(self):
        """The pids of the ranks that have begun to run the program and have not been killed."""
        children = Path(f"/proc/{self.mpirun.pid}/task/{self.mpirun.pid}/children").read_text().split()
        for pid in map(int, children):
            if pid not in self.pidfds:
                self.adopt(pid)
        return list(self.pidfds)

    def adopt(self, pid):
        with contextlib.suppress(ProcessLookupError, FileNotFoundError), contextlib.ExitStack() as undo:
            pidfd = os.pidfd_open(pid)
            undo.callback(os.close, pidfd)
            is_rank = parent_of(pid) == self.mpirun.pid and os.readlink(f"/proc/{pid}/exe") == str(self.program)
            if is_rank and not has_ended(pidfd):  # so the pid still meant this process when /proc was read
                self.pidfds[pid] = pidfd
                undo.pop_all()

    def kill(self, pids):
        pidfds = [self.pidfds.pop(pid) for pid in pids]
        for pidfd in pidfds:
            with contextlib.suppress(ProcessLookupError):  # it has ended by itself
                signal.pidfd_send_signal(pidfd, signal.SIGKILL)
        for pidfd in pidfds:
            self.require(has_ended(pidfd, PATIENCE_S), "a killed process did not end")
            os.close(pidfd)
        self.kills += len(pids)

    def kill_whole(self):
        """SIGKILLs mpirun, and requires that its ranks die with it."""
        ranks = self.find_ranks()
        self.mpirun.kill()
        for pid in ranks:
            self.require(has_ended(self.pidfds[pid], PATIENCE_S), "a rank outlived mpirun")
