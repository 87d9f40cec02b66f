"""What the network's tests share: the settings that send a job through libfabric or the checker, and its programs."""

import mmap
import os
import re
import struct
import sys
import tempfile
from pathlib import Path

import jobs

sys.path.append(str(Path(__file__).parents[2] / "stages"))

TRAFFIC = jobs.program("traffic")
CHECKER = jobs.program("libfabric_checker.so")
FORCED = {"ENCORE_TRANSPORT": "ofi"}
REAL = {"CHECKER_LIBFABRIC": os.environ.get("ENCORE_LIBFABRIC", "")}


def posing_as(provider, **more):
    return FORCED | REAL | {"ENCORE_LIBFABRIC": str(CHECKER), "ENCORE_PROVIDER": provider} | more


def seen(job, what):
    """By the checkers of the processes that lived to the end."""
    return sum(map(int, re.findall(rf"checker: .*{what}=(\d+)", job.stderr)))


def soak(*options, steps=26, largest_power=20, env=None):
    """Runs the soak's program, whose messages take every size in largest_power + 2 steps, and which prints a digest."""
    with tempfile.NamedTemporaryFile() as board:
        board.write(struct.pack("q", steps).ljust(mmap.PAGESIZE, b"\0"))
        board.flush()
        return jobs.mpirun(*options, jobs.program("soak"), board.name, 1, largest_power, env=env)
