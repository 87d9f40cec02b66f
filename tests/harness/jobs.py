"""Runs jobs under the mpirun of the build that is being tested. Every job has a time limit."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(os.environ["ENCORE_TEST_BUILD"])
MPIRUN = BUILD / "bin" / "mpirun"
SOURCE = Path(__file__).resolve().parents[2]
SANITIZE = os.environ.get("ENCORE_TEST_SANITIZE", "")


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
