"""Runs an example on namespace nodes, strikes it from outside, and compares it with a calm run on one node.

So that no job ends before its faults, however slow the test is, --inject stops the last rank after every commit. That
is a gate, which the test opens with SIGCONT. The last node is therefore never struck.
"""

import fcntl
import functools
import random
import signal
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import jobs
from network import WITH_HOST_NAMES

AT_GATE = "is stopped until it gets SIGCONT"
RECOVERED = "recovered to epoch"
# Each process of a rank holds a lock until it dies, and notes whether the one before still held it.
WITNESS = """exec 9>"lock.$ENCORE_RANK"
if flock -n 9; then company=alone; else company=overlaps; flock 9; fi
echo "$ENCORE_RANK $$ $(uname -n) $company" >>starts
exec "$@"
"""


@dataclass(frozen=True)
class Example:
    name: str
    cells: int
    interval: int
    halo_bytes: int  # the least that each of four nodes sends to the others in a step
    image_bytes: int  # the least that each has Encore save
    more: tuple = ()
    epochs: int = 16

    @property
    def program(self):
        return jobs.BUILD / "examples" / self.name

    @property
    def command(self):
        steps = self.epochs * self.interval
        return [self.program, "--cells", self.cells, "--steps", steps, "--interval", self.interval, *self.more]


HEAT = Example("heat", 256, 21, halo_bytes=256 * 8, image_bytes=0, more=("files",))
KOKKOS_HEAT = Example("kokkos_heat", 128, 21, halo_bytes=128 * 8, image_bytes=128 * 128 * 8 // 4)
# Of its 864 atoms, more than 100 on each node are ghosts on another.
LENNARD_JONES = Example("lennard_jones", 6, 3, halo_bytes=100 * 24, image_bytes=100 * 48, more=("--print", 4))


@functools.cache
def calm_output(example, ranks):
    with tempfile.TemporaryDirectory() as folder:
        job = jobs.mpirun("-n", ranks, *example.command, cwd=folder)
    assert job.status == 0 and "checksum" in job.stdout and not job.report["faults"], job
    return job.stdout


@dataclass
class Process:
    rank: int
    pid: int
    host: str
    was_alone: bool


class Ordeal:
    def __init__(self, test, net, example, ranks_per_node, *options, spares=(), seed=0, gates=()):
        """`gates` are epochs; the default is all."""
        self.test, self.net, self.example = test, net, example
        self.choices = random.Random(seed)
        self.hosts = [node for node in net.nodes if node not in spares]
        self.ranks = len(self.hosts) * ranks_per_node
        self.gates_opened = self.recoveries = 0
        self.faults = []  # the hosts and ranks that each recovery must report
        self.unrecovered = (set(), set())
        self.latest_victims, self.started = set(), 0  # and how many processes had started before those died
        self.gates = gates or range(1, example.epochs + 1)
        stops = [f"--inject=stop:rank={self.ranks - 1},epoch={epoch}" for epoch in self.gates]
        hosts = ["--host", ",".join(self.hosts), "-ppn", ranks_per_node]
        hosts += ["--spare-hosts", ",".join(spares)] if spares else []
        command = ["sh", "-c", WITNESS, "witness", *example.command]
        self.job = net.start_mpirun(*WITH_HOST_NAMES, *hosts, *stops, "--output=committed", *options, *command)
        self.reach_gate()

    # Observing

    def processes(self):
        """All that have started, in that order."""
        lines = [line.split() for line in (self.net.folder / "starts").read_text().split("\n")[:-1]]
        return [Process(int(rank), int(pid), host, company == "alone") for rank, pid, host, company in lines]

    def process_of(self, rank):
        return [process for process in self.processes() if process.rank == rank][-1]

    def ranks_on(self, host):
        return {rank for rank, on in {each.rank: each.host for each in self.processes()}.items() if on == host}

    def is_locked(self, rank):
        with open(self.net.folder / f"lock.{rank}") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def check_traffic(self, with_images=True):
        """Call it at a gate, before any fault."""
        steps_bytes = self.example.interval * self.example.halo_bytes
        least = (self.gates_opened + 1) * (steps_bytes + with_images * self.example.image_bytes)
        for host in self.hosts:
            self.test.assertGreater(min(self.net.traffic(host)), least, host)

    # Pacing

    def reach_gate(self):
        self.job.wait_until(lambda: self.job.stderr.count(AT_GATE) > self.gates_opened, "the next epoch")
        stat = Path(f"/proc/{self.process_of(self.ranks - 1).pid}/stat")
        self.job.wait_until(lambda: stat.read_text().rpartition(")")[2].split()[0] == "T", "the last rank's stop")

    def open_gate(self):
        self.reach_gate()
        self.gates_opened += 1
        last = self.process_of(self.ranks - 1)
        self.test.assertEqual(self.net.signal(last.host, signal.SIGCONT, last.pid), 1)

    def commit(self, epochs=1):
        """Leaves the job at a gate."""
        for _ in range(epochs):
            self.open_gate()
        self.reach_gate()

    def set_going(self, most_s=0.005):
        """The next fault then comes at any place up to the next gate."""
        self.open_gate()
        time.sleep(self.choices.uniform(0, most_s))

    def await_replacements(self):
        """It opens no gate, so the recovery cannot end if the job was at one."""
        due = self.latest_victims
        self.job.wait_until(lambda: due <= {each.rank for each in self.processes()[self.started :]}, "a replacement")

    def recover(self):
        def has_recovered():
            said = self.job.stderr
            if said.count(RECOVERED) > self.recoveries:
                return True
            if said.count(AT_GATE) > self.gates_opened:
                self.open_gate()
            return False

        self.job.wait_until(has_recovered, "the recovery")
        self.recoveries += 1
        self.faults.append(self.unrecovered)
        self.unrecovered = (set(), set())

    # Faults

    def expect(self, hosts, ranks):
        self.started = len(self.processes())
        self.unrecovered = (self.unrecovered[0] | hosts, self.unrecovered[1] | ranks)
        self.latest_victims = ranks

    def kill_rank(self, rank):
        victim = self.process_of(rank)
        self.expect(set(), {rank})
        self.test.assertEqual(self.net.signal(victim.host, signal.SIGKILL, victim.pid), 1)

    def kill_node(self, host, is_silent=False):
        ranks = self.ranks_on(host)
        self.expect({host}, ranks)
        killed = self.net.power_off(host) if is_silent else self.net.kill(host)
        self.test.assertGreater(killed, len(ranks), "its agent and its ranks")

    def power_off(self, host):
        self.kill_node(host, is_silent=True)

    def partition(self, host):
        """Cuts its link and kills nothing. The link is back once its ranks have been replaced."""
        ranks = self.ranks_on(host)
        self.test.assertTrue(ranks and all(map(self.is_locked, ranks)))
        self.expect({host}, ranks)
        self.net.cut(host)
        self.await_replacements()
        self.test.assertEqual([each for each in self.processes()[self.started :] if not each.was_alone], [])
        self.test.assertEqual(self.net.processes(host), {})
        self.net.heal(host)

    # The verdict

    def compare(self):
        done = self.job.finish()
        self.test.assertEqual(done.status, 0, done.stderr)
        self.test.assertEqual(done.stdout, calm_output(self.example, self.ranks), done.stderr)
        self.test.assertEqual({host: left for host in self.net.hosts if (left := self.net.processes(host))}, {})
        return done

    def finish(self):
        while self.gates_opened < len(self.gates):
            self.open_gate()
        done = self.compare()
        faults = done.report["faults"]
        self.test.assertEqual([(set(each.get("hosts", [])), set(each["ranks"])) for each in faults], self.faults)
        for fault in faults:
            self.test.assertGreater(fault["epoch"], 0)
            self.test.assertEqual(fault["restarted"], fault["ranks"], "the survivors keep their processes")
        return done
