"""Runs mpirun --fault-suite in a folder of its own, with a TMPDIR of its own."""

import json
import re
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

import jobs

MISTAKEN = jobs.program("mistaken")
ONE_KILL = ("--inject", "kill:rank=1,epoch=2")


@dataclass
class Suite:
    status: int
    stdout: str
    stderr: str
    folder: Path  # of the reports
    results: dict

    @property
    def reference(self):
        return self.results["programs"][0]["reference"]

    @property
    def scenarios(self):
        return [scenario for program in self.results["programs"] for scenario in program["scenarios"]]

    def with_verdict(self, verdict):
        return [scenario for scenario in self.scenarios if scenario["verdict"] == verdict]


class SuiteTest(unittest.TestCase):
    def setUp(self):
        root = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.folder, self.scratch = root / "the user's", root / "tmp 'and' \"$more\""
        self.folder.mkdir()
        self.scratch.mkdir()
        self.env = {"TMPDIR": str(self.scratch)}

    def read(self, status, stdout, stderr):
        self.assertEqual(list(self.scratch.iterdir()), [], "scratch folders were left")
        named = re.search(r"^Reports: (.*)/index.html", stdout, re.MULTILINE)
        folder = self.folder / named[1] if named else None
        results = json.loads((folder / "results.json").read_text()) if folder else {}
        return Suite(status, stdout, stderr, folder, results)

    def suite(self, *arguments, mpirun=jobs.MPIRUN, **options):
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        done = jobs.command(mpirun, "--fault-suite", *arguments, cwd=self.folder, env=self.env, timeout=250, **options)
        return self.read(done.returncode, done.stdout, done.stderr)

    def paste(self, command):
        done = jobs.command("bash", "-c", command, cwd="/", env=self.env, stdin=subprocess.DEVNULL)
        return self.read(done.returncode, done.stdout, done.stderr)

    def assert_passed(self, suite):
        self.assertEqual(suite.status, 0, suite.stdout + suite.stderr)
        # A short job can end before the storm's first kill.
        left = [each for each in suite.scenarios if each["verdict"] != "passed" and each["group"] != "storm"]
        self.assertEqual(left, [])

    def assert_untestable(self, suite, reason):
        self.assertEqual((suite.status, suite.reference["verdict"], suite.scenarios), (1, "untestable", []))
        self.assertRegex(suite.stdout, reason)

    def only_failure(self, suite, verdict):
        self.assertEqual(suite.status, 1, suite.stdout + suite.stderr)
        self.assertEqual(len(suite.with_verdict(verdict)), 1, suite.stdout)
        return suite.with_verdict(verdict)[0]
