"""Processes and nodes are killed at random instants, with no regard for recoveries that are under way.
ENCORE_TEST_SEED sets the choices; timing is not replayed."""

import collections
import dataclasses
import os
import signal
import time
import unittest

from network import Network
from ordeal import AT_GATE, HEAT, KOKKOS_HEAT, LENNARD_JONES, Ordeal

SEED = int(os.environ.get("ENCORE_TEST_SEED", "1"))
KILLS = int(os.environ.get("ENCORE_TEST_KILLS", "2000")) // 20  # these take longer than kills on one node
FAULTS_IN_A_JOB = 12
EXAMPLES = [dataclasses.replace(each, epochs=100) for each in (HEAT, KOKKOS_HEAT, LENNARD_JONES)]


class Storm(Ordeal):
    """The first gate shows that all have started. The second keeps the faults from the job's end."""

    def __init__(self, test, net, example, seed):
        redundancy = ("partner", "rs:1", "rs:2", "none")[seed % 4]
        self.alive, self.killed_ranks = list(net.nodes), set()
        if example.image_bytes == 0:  # with files of its own it cannot go back to the disk, so one node must suffice
            redundancy = "rs:3"
        options = ("--redundancy", redundancy, "--checkpoint-dir", "saved", "--max-restarts", 1000)
        super().__init__(test, net, example, 2, *options, spares=net.nodes[4:], seed=seed, gates=(1, example.epochs))

    def strike(self):
        """Returns what it did, if anything."""
        if len(self.alive) > 1 and self.choices.random() < 0.35:
            host = self.alive.pop(self.choices.randrange(len(self.alive)))
            fault = self.choices.choices((self.net.kill, self.net.power_off, self.net.cut), (6, 1, 1))[0]
            fault(host)
            return fault.__name__
        victim = self.process_of(self.choices.randrange(self.ranks))
        if victim.host not in self.alive or not self.net.signal(victim.host, signal.SIGKILL, victim.pid):
            return None
        self.killed_ranks.add(victim.rank)
        return "kill a rank"

    def let_go(self):
        """Returns whether the job has ended. The rank at the gate may have died since."""
        for host in self.alive:
            self.net.signal(host, signal.SIGCONT)
        return self.job.process.poll() is not None

    def run(self):
        done = collections.Counter()
        self.open_gate()
        while done.total() < FAULTS_IN_A_JOB and self.job.process.poll() is None:
            time.sleep(self.choices.expovariate(1 / self.choices.choice((0.005, 0.05, 0.3))))
            if self.job.stderr.count(AT_GATE) > 1:
                break
            done.update(filter(None, [self.strike()]))
        self.job.wait_until(lambda: self.job.stderr.count(AT_GATE) > 1, "the last epoch")
        lost = set(self.net.nodes) - set(self.alive)
        for host in lost:
            self.job.expect(f"lost node {host}:")
        self.job.wait_until(self.let_go, "the end")
        report = self.compare().report
        restarted = {rank for fault in report["faults"] for rank in fault["restarted"]}
        self.test.assertLessEqual(self.killed_ranks, restarted)
        self.test.assertEqual(set(report.get("lost_hosts", [])), lost)
        return done + collections.Counter("fall back" for fault in report["faults"] if "fell_back" in fault)


class Storms(unittest.TestCase):
    def test_no_bit_changes(self):
        examples = [each for each in EXAMPLES if each.program.exists()]
        done, seed = collections.Counter(), SEED
        while done.total() - done["fall back"] < KILLS:
            print(f"ENCORE_TEST_SEED={seed}", flush=True)
            example = examples[seed % len(examples)]
            with Network(5 if example.image_bytes else 4) as net:
                done += Storm(self, net, example, seed).run()
            seed += 1
        print(dict(done))


if __name__ == "__main__":
    unittest.main()
