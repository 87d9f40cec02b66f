"""Runs the programs in scenarios/ and reads what their ranks noted."""

import functools
import signal
import tempfile
import unittest
from dataclasses import dataclass, field
from pathlib import Path

import jobs

SCENARIOS = jobs.program("scenarios")
KILLED = 128 + signal.SIGKILL


@dataclass
class Fault:
    """One recovery, as the report should have it. By default only the dead ranks are started again."""

    ranks: list
    epoch: int
    restarted: list = None

    def __post_init__(self):
        if self.restarted is None:
            self.restarted = self.ranks


@dataclass
class Event:
    rank: int
    pid: int
    kind: str
    text: str


@dataclass
class Outcome:
    job: jobs.Job
    ranks: int
    events: list = field(default_factory=list)
    stream: str = ""  # what the ranks wrote through a FILE of their own

    def notes(self, kind, rank=None):
        return [event.text for event in self.events if event.kind == kind and rank in (None, event.rank)]

    def pids(self, rank):
        """The rank's processes, oldest first."""
        return list(dict.fromkeys(event.pid for event in self.events if event.rank == rank))

    def lives(self):
        return [len(self.pids(rank)) for rank in range(self.ranks)]

    def entries(self, rank):
        """The epoch at each entry into the loop."""
        return [int(text) for text in self.notes("enter", rank)]

    def faults(self):
        return [Fault(sorted(f["ranks"]), f["epoch"], sorted(f["restarted"])) for f in self.job.report["faults"]]

    def __str__(self):
        trouble = [str(event) for event in self.events if event.kind in ("failed", "error")]
        return "\n".join(["", *trouble, f"status {self.job.status}", self.job.stderr[-2000:]])


def read_outcome(job, ranks, folder):
    def read(name):
        path = Path(folder) / name
        return path.read_text(errors="backslashreplace") if path.exists() else ""

    lines = ((line + " ").split(" ", 3) for line in read("events").splitlines())
    events = [Event(int(rank), int(pid), kind, text[:-1]) for rank, pid, kind, text in lines]
    return Outcome(job, ranks, events, read("stream"))


def run(name, variant="", ranks=3, options=(), wrapper=(), **job_options):
    with tempfile.TemporaryDirectory() as folder:
        command = [*wrapper, SCENARIOS, folder, name, variant]
        job = jobs.mpirun("--timeout", 40, *options, "-n", ranks, *command, **job_options)
        return read_outcome(job, ranks, folder)


@functools.cache
def fault_free_result(ranks):
    (result,) = set(run("undisturbed", ranks=ranks).notes("result"))
    return result


class ScenarioTest(unittest.TestCase):
    def assert_ends(self, outcome, status):
        self.assertEqual((outcome.notes("failed"), outcome.job.status), ([], status), outcome)

    def assert_right_result(self, outcome):
        self.assert_ends(outcome, 0)
        self.assertEqual(set(outcome.notes("result")), {fault_free_result(outcome.ranks)}, outcome)

    def assert_recovered(self, outcome, *faults):
        """Exactly these faults happened, every other process lived on, and the result is the fault-free one."""
        self.assert_right_result(outcome)
        self.assertEqual(outcome.faults(), list(faults), outcome)
        lives = [1 + sum(rank in fault.restarted for fault in faults) for rank in range(outcome.ranks)]
        self.assertEqual(outcome.lives(), lives, outcome)
