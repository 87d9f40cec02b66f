"""Runs the programs in scenarios/ and reads what their ranks noted."""

import os
import tempfile
import unittest
from dataclasses import dataclass

import jobs

SCENARIOS = jobs.program("kokkos_scenarios")
THREADS = {"OMP_NUM_THREADS": "2", "OMP_PROC_BIND": "false", "OMP_WAIT_POLICY": "passive"}


@dataclass
class Outcome:
    job: jobs.Job

    def notes(self, kind, rank=None):
        lines = ((line + " ").split(" ", 2) for line in self.job.stdout.splitlines())
        return [text[:-1] for who, what, text in lines if what == kind and rank in (None, int(who))]

    def results(self):
        return [self.notes("result", rank) for rank in range(self.job.report["ranks"])]

    def epochs_returned_to(self):
        return [fault["epoch"] for fault in self.job.report["faults"]]

    def warnings(self):
        return [line for line in self.job.stderr.splitlines() if line.startswith("encore: warning")]

    def __str__(self):
        return f"\nstatus {self.job.status}\n{self.job.stdout[-2000:]}{self.job.stderr[-2000:]}"


def run(name, variant="", kills=(), ranks=2, options=(), folder=None, env=None):
    """Each kill is "RANK:TICK": that rank SIGKILLs itself at that call of tick(), counted from its process's start."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [SCENARIOS, folder or scratch, name, variant, *kills]
        return Outcome(jobs.mpirun("--timeout", 40, *options, "-n", ranks, *command, env=THREADS | (env or {})))


class BridgeTest(unittest.TestCase):
    def succeed(self, *arguments, **options):
        outcome = run(*arguments, **options)
        self.assertEqual(outcome.job.status, 0, outcome)
        return outcome

    def assert_survives(self, name, variant="", first_tick=1, **options):
        """Kills at ticks all through the run change no result. Returns the fault-free outcome."""
        calm = self.succeed(name, variant, **options)
        last = int(calm.notes("ticks", 0)[0])
        stride = 1 if os.environ.get("ENCORE_TEST_EVERY_TICK") else last // (1 if jobs.SANITIZE else 4) + 1
        trials = [[f"{tick % 2}:{tick}"] for tick in range(last, first_tick - 1, -stride)]
        # The second fault meets a survivor and a replacement that have both been restored.
        trials.append([f"1:{last // 2 + 1}", f"0:{last}"])
        epochs = set()
        for kills in trials:
            outcome = self.succeed(name, variant, kills, **options)
            self.assertEqual(sum(fault["deaths"] for fault in outcome.job.report["faults"]), len(kills), outcome)
            self.assertEqual(outcome.results(), calm.results(), f"{kills} {outcome}")
            self.assertEqual(outcome.job.report["epoch"], calm.job.report["epoch"], f"{kills} {outcome}")
            epochs.update(outcome.epochs_returned_to())
        self.assertGreater(max(epochs), 0)
        return calm

    def assert_recovers_from(self, epochs, calm, name, variant, **options):
        """One job loses a rank at each of these epochs, and ends as the calm one did."""
        faults = [word for epoch in epochs for word in ("--inject", f"kill:rank={epoch % 2},epoch={epoch}")]
        outcome = self.succeed(name, variant, options=faults, **options)
        self.assertEqual(outcome.results(), calm.results(), f"{variant}, epochs {epochs} {outcome}")
        reached = {epoch for epoch in epochs if epoch <= outcome.job.report["epoch"]}
        self.assertLessEqual(reached, set(outcome.epochs_returned_to()), outcome)
        return outcome

    def assert_recovers_from_each_epoch(self, name, variant=""):
        """Returns the fault-free outcome."""
        calm = self.succeed(name, variant)
        epochs = range(1, calm.job.report["epoch"] + 1)
        self.assertTrue(epochs)
        for some in (epochs, epochs[1::2]):
            self.assertLessEqual(
                set(self.assert_recovers_from(some, calm, name, variant).warnings()), set(calm.warnings())
            )
        return calm

    def assert_refused(self, pattern, *arguments, **options):
        outcome = run(*arguments, **options)
        self.assertEqual(outcome.job.status, 3, outcome)
        self.assertRegex(outcome.notes("error")[0], pattern)
        return outcome
