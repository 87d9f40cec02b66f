"""--hang-timeout."""

import ctypes
import json
import os
import signal
import subprocess
import time
import unittest

import jobs
from chatter import CHATTER, HELD, ChatterTest, by_rank, faults, undisturbed

WATCHED = ["--hang-timeout", "100ms"]
LONGER_S = 0.5
PTRACE_ATTACH, PTRACE_DETACH = 16, 17


class InjectedStops(ChatterTest):
    def test_a_stopped_rank_is_replaced(self):
        job = self.survive("stop:rank=1,epoch=2", options=[*WATCHED, "--max-restarts", 0])
        self.assertEqual(faults(job), [([1], 9, 2)])
        self.assertIn("rank 1 has been stopped for 0.1 s; killing it (--hang-timeout)", job.stderr)

    def test_so_is_one_behind_a_wrapper_and_one_in_a_recovery(self):
        specs = ["stop:rank=1,epoch=2", "stop:rank=0,point=recovery.noticed"]
        job = self.survive(*specs, options=WATCHED, wrapper=["sh", "-c", '"$@"; exit $?', "sh"])
        self.assertEqual(faults(job), [([0, 1], 9, 2)])

    def test_all_ranks_are_if_they_were_stopped_on_purpose(self):
        job = self.survive("stop:rank=all,epoch=2", options=WATCHED)
        self.assertEqual(faults(job), [([0, 1, 2], 9, 2)])

    def test_a_rank_that_computes_or_is_delayed_is_not_suspected(self):
        job = self.survive("delay:rank=0,epoch=4,for=400ms", options=WATCHED, arguments=["compute=400"])
        self.assertEqual((faults(job), job.stderr), ([], ""))


class OutsideStops(ChatterTest):
    def start(self, hang_timeout="100ms"):
        """Leaves two ranks waiting at a gate."""
        options = ["--timeout", 60, "--hang-timeout", hang_timeout, "--report", self.folder / "report", *HELD]
        command = [jobs.MPIRUN, *options, "-n", 2, CHATTER, 4, f"gate={self.folder / 'gate'}"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.job = self.enterContext(subprocess.Popen(list(map(str, command)), text=True, **pipes))
        self.addCleanup(self.job.kill)
        self.pids = [int(line.split()[4]) for line in sorted(self.job.stderr.readline() for _ in range(2))]
        self.pidfds = [os.pidfd_open(pid) for pid in self.pids]
        for pidfd in self.pidfds:
            self.addCleanup(os.close, pidfd)

    def signal_ranks(self, number, ranks=(0, 1)):
        for rank in ranks:
            signal.pidfd_send_signal(self.pidfds[rank], number)

    def finish(self):
        """Returns the ranks that died."""
        (self.folder / "gate").touch()
        stdout, stderr = self.job.communicate(timeout=60)
        self.assertEqual((self.job.returncode, by_rank(stdout)), (0, undisturbed(2, 4)), stderr)
        return [fault["ranks"] for fault in json.loads((self.folder / "report").read_text())["faults"]]

    def test_sigstop_from_outside_is_a_fault(self):
        self.start()
        self.signal_ranks(signal.SIGSTOP, [1])
        self.assertEqual(self.finish(), [[1]])

    def test_stopping_every_rank_is_no_fault(self):
        self.start("400ms")
        self.signal_ranks(signal.SIGSTOP)
        time.sleep(2 * LONGER_S)
        self.signal_ranks(signal.SIGCONT)
        self.assertEqual(self.finish(), [])

    def test_a_stopped_rank_acts_on_a_forwarded_sigterm(self):
        self.start("1h")
        self.signal_ranks(signal.SIGSTOP, [1])
        self.job.terminate()
        self.assertNotIn("--grace", self.job.communicate(timeout=60)[1])
        self.assertEqual(self.job.returncode, 143)

    def test_time_in_which_mpirun_was_stopped_too_does_not_count(self):
        self.start("400ms")
        self.signal_ranks(signal.SIGSTOP, [1])
        self.job.send_signal(signal.SIGSTOP)
        time.sleep(2 * LONGER_S)
        self.job.send_signal(signal.SIGCONT)
        time.sleep(0.02)
        self.signal_ranks(signal.SIGCONT, [1])
        self.assertEqual(self.finish(), [])

    def test_a_rank_under_a_debugger_is_not_suspected(self):
        self.start()
        ptrace = ctypes.CDLL(None, use_errno=True).ptrace
        ptrace.argtypes = [ctypes.c_long] * 4
        if ptrace(PTRACE_ATTACH, self.pids[1], 0, 0) != 0:
            self.skipTest(f"this system allows no debugger: {os.strerror(ctypes.get_errno())}")
        os.waitpid(self.pids[1], 0)
        time.sleep(LONGER_S)
        self.assertEqual(ptrace(PTRACE_DETACH, self.pids[1], 0, 0), 0)
        self.assertEqual(self.finish(), [])


if __name__ == "__main__":
    unittest.main()
