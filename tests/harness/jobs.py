"""Runs jobs under the mpirun of the build that is being tested. Every job has a time limit."""

import ctypes
import json
import os
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(os.environ["ENCORE_TEST_BUILD"])
MPIRUN = BUILD / "bin" / "mpirun"
SOURCE = Path(__file__).resolve().parents[2]
SANITIZE = os.environ.get("ENCORE_TEST_SANITIZE", "")


def system_call(*words):
    result = ctypes.CDLL(None, use_errno=True).syscall(*map(ctypes.c_long, words))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


if not hasattr(os, "pidfd_open"):  # conda's Python is built for older kernels
    os.pidfd_open = lambda pid: system_call(434, pid, 0)
    signal.pidfd_send_signal = lambda pidfd, number: system_call(424, pidfd, number, 0, 0)


def program(name):
    return BUILD / "tests" / "bin" / name


@dataclass
class Job:
    status: int
    stdout: str
    stderr: str
    report: dict  # empty if mpirun wrote none


def mpirun(*arguments, stdin="", timeout=60, env=None, cwd=None):
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        done = subprocess.run(
            [MPIRUN, "--report", report, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            env=os.environ | (env or {}),
            cwd=cwd,
            check=False,
        )
        written = report.read_text() if report.exists() else ""
        return Job(done.returncode, done.stdout, done.stderr, json.loads(written or "{}"))


def command(*words, timeout=120, env=None, **options):
    """Runs any other command to its end. The result is that of subprocess.run, with the output as text."""
    return subprocess.run(
        list(map(str, words)),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        env=os.environ | (env or {}),
        check=False,
        **options,
    )
