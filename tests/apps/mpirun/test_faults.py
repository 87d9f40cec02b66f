"""mpirun's part in a recovery: its flags, its report, and ranks behind wrappers."""

import os
import re
import signal
import subprocess
import time
import unittest
from pathlib import Path

from jobs import SANITIZE, mpirun
from live import LIMIT_S, MANNERS, SHELL, SWALLOWING_SHELL, WRAPPERS, LaunchTest, resident_kib


def inject(rank, epoch):
    return ["--inject", f"kill:rank={rank},epoch={epoch}"]


def summary(report):
    return [(fault["ranks"], fault["signal"], fault["epoch"], fault["restarted"]) for fault in report["faults"]]


class Flags(LaunchTest):
    def test_each_recovery_is_one_line_and_one_entry(self):
        job = mpirun(*inject(2, 7), *inject(0, 5), *inject(2, 3), "-n", 4, MANNERS, "stages", 0, 40)
        self.assertEqual(summary(job.report), [([2], 9, 3, [2]), ([0], 9, 5, [0]), ([2], 9, 7, [2])])
        self.assertTrue(all(fault["recovery_ms"] > 0 for fault in job.report.pop("faults")))
        self.assertEqual(job.report, {"format": 1, "exit_code": 0, "ranks": 4, "epoch": 40})
        line = (
            r"mpirun: rank \d died of signal 9 \(SIGKILL\); restarted rank \d and recovered to epoch \d in [\d.]+ ms\n"
        )
        self.assertRegex(job.stderr, rf"\A({line}){{3}}\Z")

    def test_an_injection_that_never_fired_is_mentioned(self):
        job = mpirun(*inject(0, 9), MANNERS, "stages", 0, 2)
        self.assert_one_line(job, 0, "--inject kill:rank=0,epoch=9 never fired; the job ended at epoch 2")

    def test_recovery_none_ends_the_job_and_reports_the_fault(self):
        job = mpirun("--recovery=none", *inject(1, 2), "-n", 2, MANNERS, "stages", 0, 5)
        self.assert_one_line(job, 137, "rank 1 was killed by signal 9")
        self.assertEqual(summary(job.report), [([1], 9, 2, [])])
        self.assertIs(job.report["faults"][0]["recovered"], False)

    def test_recovery_stages_relaunches_any_program(self):
        die_once = '[ $ENCORE_RANK = 0 ] || [ -e died ] || { touch died; kill -KILL $$; }; exec "$@"'
        for command in (["true"], [MANNERS, "hello"]):
            job = mpirun("--recovery", "stages", "-n", 2, "sh", "-c", die_once, "sh", *command, cwd=self.folder)
            self.assertEqual((job.status, summary(job.report)), (0, [([1], 9, 0, [0, 1])]), job.stderr)
            (self.folder / "died").unlink()

    def test_max_restarts_bounds_the_attempts(self):
        for options, deaths in (([], 9), (["--max-restarts", 2], 3), (["--max-restarts=0"], 1)):
            job = mpirun(*options, "-n", 2, MANNERS, "crash-in-loop", 1, 5)
            self.assertEqual((job.status, sum(fault["deaths"] for fault in job.report["faults"])), (137, deaths))
            self.assertIn("rank 1 was killed by signal 9 (SIGKILL) at epoch 1; giving up", job.stderr)


class Replacements(LaunchTest):
    def test_a_death_behind_any_wrapper_is_a_fault(self):
        kernel = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
        for wrapper in WRAPPERS:
            if wrapper is SWALLOWING_SHELL and kernel < (6, 15):
                continue  # such a kernel forgets a status once the wrapper has collected it
            with self.subTest(wrapper):
                job = self.start("-n", 2, *wrapper, MANNERS, "serve", 0, 2)
                before = job.pids(2)
                self.kill(before[1])
                after = job.pids(2)
                self.assertEqual([old == new for old, new in zip(before, after, strict=True)], [True, False])
                self.kill(after[0])
                self.assertEqual(job.finish(), 0, job.stderr)
                self.assertEqual(summary(job.report()), [([1], 9, 1, [1]), ([0], 9, 2, [0])])

    def test_a_wrappers_death_takes_its_program_with_it(self):
        job = self.start("-n", 2, *SHELL, MANNERS, "serve", 0, 1)
        pid = job.pids(2)[1]
        orphan = self.hold(pid)
        self.kill(os.getpgid(pid))
        self.assertEqual((job.finish(), summary(job.report())), (0, [([1], 9, 1, [1])]))
        self.assert_ended([orphan])

    def test_a_programs_own_exit_137_is_no_fault(self):
        job = mpirun("-n", 2, MANNERS, "exit-in-loop", 1, 5)
        self.assert_one_line(job, 137, "rank 1 exited with status 137")
        self.assertEqual(job.report["faults"], [])

    def test_the_end_of_the_thread_that_called_mpi_init_is_no_fault(self):
        job = mpirun(*inject(1, 2), "-n", 2, MANNERS, "init-in-thread", 0, 5)
        self.assertEqual((job.status, summary(job.report)), (0, [([1], 9, 2, [1])]))

    def test_a_replacement_gets_the_dead_ranks_processors(self):
        job = self.start("--bind-to", "hwthread", "-n", 2, MANNERS, "serve", 0, 2)
        pids = job.pids(2)
        cpus = [os.sched_getaffinity(pid) for pid in pids]
        self.kill(pids[1])
        self.assertEqual([os.sched_getaffinity(pid) for pid in job.pids(2)], cpus)

    def test_a_program_that_has_gone_cannot_be_restarted(self):
        (self.folder / "link").symlink_to(MANNERS)
        job = self.start("-n", 2, self.folder / "link", "serve", 0, 2)
        pids = job.pids(2)
        (self.folder / "link").unlink()
        self.kill(pids[1])
        self.assertEqual(job.finish(), 127)
        self.assertIn("cannot restart rank 1: cannot run", job.stderr)


class Footprint(LaunchTest):
    def settle(self, measure, is_done):
        deadline = time.monotonic() + LIMIT_S
        while not is_done(value := measure()):
            self.assertLess(time.monotonic(), deadline, value)
            time.sleep(0.01)

    def test_recoveries_leave_nothing_in_the_agent(self):
        rounds = 60 if SANITIZE else 1000
        job = self.start("-n", 2, MANNERS, "serve", 0, rounds + 1, stderr=subprocess.DEVNULL)
        agent = Path(f"/proc/{job.process.pid}")

        def holdings():
            return len(os.listdir(agent / "fd")), len(os.listdir(agent / "task"))

        for done in range(rounds):
            pids = job.pids(2)
            if done == 20:
                early, early_kib = holdings(), resident_kib(job.process.pid)
            pidfd = os.pidfd_open(pids[done % 2])
            signal.pidfd_send_signal(pidfd, signal.SIGKILL)
            os.close(pidfd)
        job.pids(2)
        self.settle(holdings, lambda now: now[0] <= early[0] and now[1] <= early[1] + 1)
        if not SANITIZE:
            self.assertLess(resident_kib(job.process.pid) - early_kib, 400, "more than the report's entries")

    def test_the_agent_sleeps_while_the_job_runs(self):
        job = self.start("-n", 2, MANNERS, "serve", 0, 1)
        job.pids(2)

        def activity():
            status = Path(f"/proc/{job.process.pid}/status").read_text().splitlines()
            return [line for line in status if line.startswith("State") or "ctxt_switches" in line]

        def activity_for_a_while():
            before = activity()
            time.sleep(0.5)
            return before, activity()

        self.settle(activity_for_a_while, lambda pair: pair[0] == pair[1] and "sleeping" in pair[0][0])


if __name__ == "__main__":
    unittest.main()
