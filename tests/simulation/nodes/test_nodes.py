"""Runs the simulator of several nodes. ENCORE_TEST_KILLS sets the length, at 10 schedules each, and ENCORE_TEST_SEED
chooses the schedules."""

import os
import re
import sys
import unittest
from collections import namedtuple
from pathlib import Path

import jobs

sys.path.append(str(Path(__file__).parents[1]))
from bugs import NODE_BUGS

KILLS = int(os.environ.get("ENCORE_TEST_KILLS", "10" if jobs.SANITIZE else "200"))
SEED = int(os.environ.get("ENCORE_TEST_SEED", "0"))

Row = namedtuple("Row", "ranks nodes depth commit process_loss node_loss")
PATHS = ("commit", "process_loss", "node_loss")


def simulate(*words):
    return jobs.command(jobs.program("node_simulator"), *words, timeout=3000)


def measure(*words):
    result = simulate(*words)
    assert result.returncode == 0, result.stdout + result.stderr
    print(result.stdout)
    return [Row(*map(int, line.split())) for line in result.stdout.splitlines()[1:]]


class TheRealCode(unittest.TestCase):
    def test_breaks_no_rule_in_random_schedules(self):
        schedules = 10 * KILLS
        result = simulate("seeds", SEED * schedules, schedules)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        print(result.stdout)
        counts = {name: int(number) for number, name in re.findall(r"^(\d+) (.*)$", result.stdout, re.MULTILINE)}
        for name in (
            "complete jobs",
            "process kills",
            "partitions",
            "lost inner nodes",
            "losses in a commit",
            "losses in a recovery",
            "moves to a spare",
            "loads from the disk",
        ):
            self.assertGreater(counts[name], schedules / 50, name)


@unittest.skipIf(jobs.SANITIZE, "these need an optimised build")
class Scale(unittest.TestCase):
    def test_the_critical_paths_grow_as_the_logarithm(self):
        rows = {row.ranks: row for row in measure("scale")}
        for path in PATHS:
            per_digit = getattr(rows[1000], path) / 3
            for digits in (4, 5):
                self.assertLess(getattr(rows[10**digits], path), 1.2 * digits * per_digit, path)

    def test_work_for_each_rank_on_the_path_shows(self):
        right = measure("scale", "ranks=1000")[-1]
        for bug in NODE_BUGS:
            if bug.breaks == "scale":
                wrong = measure("--bug", bug.name, "scale", "ranks=1000")[-1]
                self.assertGreater(wrong.process_loss, 3 * right.process_loss, bug.name)


@unittest.skipIf(jobs.SANITIZE, "finding the bugs needs an optimised build")
class SeededBugs(unittest.TestCase):
    def test_each_is_caught_by_a_random_schedule_that_its_seed_replays(self):
        for bug in NODE_BUGS:
            if bug.breaks == "scale":
                continue
            with self.subTest(bug.name):
                found = simulate("--bug", bug.name, "seeds", 0, 20_000)
                self.assertEqual(found.returncode, 1, found.stdout + found.stderr)
                self.assertRegex(found.stdout.splitlines()[-1], f"^({bug.breaks}): ")
                command = re.search(r"to repeat this: node_simulator (.*)", found.stdout)[1].split()
                self.assertEqual(simulate(*command).stdout, found.stdout)
                self.assertEqual(simulate("replay", command[-1]).returncode, 0, "it fails without the bug too")


if __name__ == "__main__":
    unittest.main()
