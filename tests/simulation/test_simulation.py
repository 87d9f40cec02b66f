"""Runs the simulator of docs/simulation.md.

ENCORE_TEST_KILLS sets the length, at 100 schedules each, and from 10,000 adds the long searches. ENCORE_TEST_SEED
chooses the schedules.
"""

import os
import re
import sys
import tempfile
import time
import unittest
from pathlib import Path

import jobs
from bugs import BUGS

KILLS = int(os.environ.get("ENCORE_TEST_KILLS", "1" if jobs.SANITIZE else "100"))
SEED = int(os.environ.get("ENCORE_TEST_SEED", "0"))

SEARCHES = [
    "ranks=2 faults=2 injector",
    "ranks=2 faults=2 epochs=2 messages data",
    "ranks=2 faults=2 prologue=communicates",
    "ranks=2 faults=2 epochs=2 recovery=auto max-restarts=1",
    "ranks=2 faults=1 whims=1 messages data",
    "ranks=2 faults=1 prologue=protects data",
    "ranks=1 faults=1 epochs=3 data flusher",
]
LONG_SEARCHES = [
    "ranks=3 faults=1",
    "ranks=2 faults=2 prologue=protects data",
    "ranks=2 faults=2 whims=1 messages data injector",
    "ranks=2 faults=0 epochs=3 data flusher",
    "ranks=1 faults=2 whims=1 epochs=3 data flusher",
    "ranks=3 faults=1 messages injector",
    "ranks=3 faults=1 data",
    "ranks=3 faults=2",
]


def simulate(*words):
    return jobs.command(jobs.program("simulator"), *words, timeout=1800)


def last_line(result):
    return result.stdout.rstrip().rpartition("\n")[2]


class TheRealCode(unittest.TestCase):
    def count(self, *words):
        """What a run that breaks no rule has counted, by name."""
        start = time.monotonic()
        result = simulate(*words)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        print(*words, f"({time.monotonic() - start:.1f} s):", last_line(result), flush=True)
        return {name: int(number) for number, name in re.findall(r"(\d+) (\w+)", result.stdout)}

    def test_breaks_no_rule_in_random_schedules(self):
        schedules = 100 * KILLS
        counts = self.count("seeds", SEED * schedules, schedules)
        self.assertEqual(counts["schedules"], schedules)
        for name in ("faults", "whims", "recoveries", "complete"):
            self.assertGreater(counts[name], schedules / 2, name)

    @unittest.skipIf(jobs.SANITIZE, "the searches need an optimised build")
    def test_breaks_no_rule_in_any_state_of_small_jobs(self):
        for scenario in SEARCHES + (LONG_SEARCHES if KILLS >= 10_000 else []):
            with self.subTest(scenario):
                self.assertGreater(self.count("search", *scenario.split())["states"], 50_000)


@unittest.skipIf(jobs.SANITIZE, "finding the bugs needs an optimised build")
class SeededBugs(unittest.TestCase):
    def assert_caught(self, bug, result):
        self.assertEqual(result.returncode, 1, result.stdout + result.stderr)
        self.assertRegex(last_line(result), f"^({bug.breaks}): ")

    def test_each_is_caught_by_a_random_schedule_that_its_seed_replays(self):
        for bug in BUGS:
            with self.subTest(bug.name):
                found = simulate("--bug", bug.name, "seeds", 0, 200_000)
                self.assert_caught(bug, found)
                command = re.search(r"to repeat this: simulator (.*)", found.stdout)[1].split()
                self.assertEqual(simulate(*command).stdout, found.stdout)
                self.assertIn("mpirun hears hello from rank", found.stdout)
                self.assertEqual(simulate("replay", command[-1]).returncode, 0, "it fails without the bug too")

    def test_the_search_catches_races_and_hangs(self):
        bugs = {bug.name: bug for bug in BUGS}
        for name, scenario in {
            "commit-ignores-revocation": "faults=1",
            "release-precedes-clearing": "faults=1",
            "finalizing-survivor-stays": "faults=1",
            "relaunch-trusts-early-epoch": "faults=1 prologue=protects data",
            "pin-is-not-checked": "ranks=1 epochs=3 data flusher",
        }.items():
            with self.subTest(name):
                self.assert_caught(bugs[name], simulate("--bug", name, "search", *scenario.split()))


class Mistakes(unittest.TestCase):
    def test_a_bug_whose_place_is_gone_stops_the_build(self):
        bug = BUGS[0]
        with tempfile.TemporaryDirectory() as folder:
            changed = Path(folder, bug.file)
            changed.parent.mkdir(parents=True)
            changed.write_text((jobs.SOURCE / bug.file).read_text().replace(bug.right, "other"))
            script = Path(__file__).with_name("instrument.py")
            result = jobs.command(sys.executable, "-B", script, folder, Path(folder, "out"), bug.file)
        self.assertEqual(result.returncode, 1)
        self.assertIn(f"{bug.file} has `{bug.right}` 0 times", result.stderr)

    def test_a_bad_command_is_refused_by_name(self):
        for command, complaint in {
            "search ranks=9": "'9' is no number from 1 to 4",
            "search fast": "does not take 'fast'",
            "--bug none seeds 0 1": "has no bug 'none'",
            "seeds 1": "expected a command",
        }.items():
            result = simulate(*command.split())
            self.assertEqual(result.returncode, 2)
            self.assertIn(complaint, result.stderr)


if __name__ == "__main__":
    unittest.main()
