"""The shipped batch script under a real Slurm. A time limit is a minute at the least, so this takes minutes."""

import re
import unittest

import jobs
from launchers import MANNERS, TALLY, told, undisturbed
from network import Network
from network_slurm import Slurm

SCRIPT = jobs.SOURCE / "apps" / "examples" / "batch" / "requeue.sh"
LIMITS = 3
EPOCHS = 1000

# It takes five steps a second, so no minute is enough, until it has met all the limits.
PACED = f'while [ "${{SLURM_RESTART_COUNT:-0}}" -lt {LIMITS} ] && echo; do sleep 0.2; done | "$@"'
SLOW_TALLY = ["sh", "-c", PACED, "sh", TALLY, EPOCHS]


class Batch(unittest.TestCase):
    def setUp(self):
        self.net = self.enterContext(Network(2))
        self.net.env["PATH"] = f"{jobs.MPIRUN.parent}:{self.net.env['PATH']}"
        self.slurm = Slurm(self.net)

    def await_output(self, job, pattern):
        self.slurm.wait_until(lambda: re.search(pattern, self.slurm.output(job), re.DOTALL), pattern, timeout=150)

    def test_one_run_crosses_three_time_limits_and_the_loss_of_a_node(self):
        job = self.slurm.submit("-N2", "--time=1", "--signal=B:USR1@15", SCRIPT, "saved", *SLOW_TALLY)
        self.await_output(job, "committed 2\n")
        self.assertGreater(self.net.kill("n2"), 0)
        self.slurm.mark_down("n2")
        self.await_output(job, "lost node n2.*entered")
        self.slurm.boot(["n2"])
        shown = self.slurm.finish(job, timeout=450)

        output = self.slurm.output(job)
        self.assertEqual((shown["JobState"], shown["Restarts"]), ("COMPLETED", str(LIMITS)), output[-2000:])
        stops = [int(epoch) for epoch in re.findall(r"stopped at epoch (\d+)", output)]
        self.assertEqual(output.count("received signal 10 (SIGUSR1)"), LIMITS)
        self.assertEqual((len(set(stops)), told(output, "entered")[2:]), (LIMITS, stops))
        self.assertEqual(told(output, "result"), [undisturbed(EPOCHS)])

    def test_a_failure_is_not_requeued(self):
        job = self.slurm.submit("-N2", SCRIPT, "saved", MANNERS, "abort", 1, 42)
        shown = self.slurm.finish(job)
        self.assertEqual((shown["JobState"], shown["ExitCode"], shown["Restarts"]), ("FAILED", "42:0", "0"))

    def test_a_cancelled_job_is_not_requeued_and_can_be_submitted_again(self):
        job = self.slurm.submit("-N2", SCRIPT, "saved", *SLOW_TALLY)
        self.await_output(job, "committed 3\n")
        self.net.output("scancel", job)
        shown = self.slurm.finish(job)
        self.assertEqual((shown["JobState"], shown["Restarts"]), ("CANCELLED", "0"))
        again = self.slurm.submit("-N2", SCRIPT, "saved", TALLY, EPOCHS)
        self.assertEqual(self.slurm.finish(again)["JobState"], "COMPLETED")
        self.assertGreaterEqual(told(self.slurm.output(again), "entered")[0], 2)
        self.assertEqual(told(self.slurm.output(again), "result"), [undisturbed(EPOCHS)])


if __name__ == "__main__":
    unittest.main()
