"""Runs chatter.c, and compares what it prints with an undisturbed run."""

import functools
import re
import tempfile
import unittest
from pathlib import Path

import jobs

CHATTER = jobs.program("chatter")
HELD = ("--output=committed", "--tag-output")


def injected(*specs):
    return [word for spec in specs for word in ("--inject", spec)]


def by_rank(stdout):
    lines = {}
    for rank, line in re.findall(r"^\[(\d+)\] (.*\n)", stdout, re.MULTILINE):
        lines.setdefault(int(rank), []).append(line)
    return lines


@functools.cache
def undisturbed(ranks, *arguments):
    return by_rank(jobs.mpirun("--tag-output", "-n", ranks, CHATTER, *arguments).stdout)


def faults(job):
    return [(fault["ranks"], fault["signal"], fault["epoch"]) for fault in job.report["faults"]]


def deaths(job):
    return sum(fault["deaths"] for fault in job.report["faults"])


class ChatterTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def survive(self, *specs, options=(), ranks=3, steps=6, arguments=(), wrapper=(), **job_options):
        """Requires that each rank prints the bytes of an undisturbed run."""
        command = [*wrapper, CHATTER, steps, *arguments]
        job = jobs.mpirun(*HELD, "--trace", *injected(*specs), *options, "-n", ranks, *command, **job_options)
        self.assertEqual(job.status, 0, job.stderr)
        printing = [word for word in arguments if word.startswith("lines=")]
        self.assertTrue(by_rank(job.stdout) == undisturbed(ranks, steps, *printing), f"{job.stdout[:2000]}{job.stderr}")
        return job
