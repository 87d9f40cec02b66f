"""What must hold under every launcher that starts Encore's programs directly."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import jobs
from network import wait_until

for folder in ("disk", "mpirun"):
    sys.path.append(str(Path(__file__).parents[2] / "apps" / folder))
from disk import ENCORE, LAST, TALLY, told, undisturbed  # noqa: E402

MANNERS = jobs.program("manners")
HEAT = [jobs.BUILD / "examples" / "heat", "--cells", 256, "--steps", 200, "--interval", 50]
HALO_BYTES = 256 * 8  # that one of two ranks sends the other in each step
SAVING = {"ENCORE_CHECKPOINT_DIR": "saved", "ENCORE_RESUME": "1"}
STOPPING = SAVING | {"ENCORE_OPTIONS": "--stop-after 0"}


def checksum(job):
    return re.findall(r"heat: checksum (\w+)", job.stdout)


def traffic_during(net, nodes, run):
    """Its result, and the fewest bytes that one of the nodes has sent or received meanwhile."""
    before = [count for node in nodes for count in net.traffic(node)]
    result = run()
    after = [count for node in nodes for count in net.traffic(node)]
    return result, min(new - old for old, new in zip(before, after, strict=True))


class Launcher:
    """For a TestCase with a `net` of three nodes, whose words(nodes, ranks) deals ranks out to the first nodes."""

    def launch(self, nodes, ranks, *command, **options):
        return self.net.start(*self.words(nodes, ranks), *command, **options)

    def run_on(self, *arguments, **options):
        job = self.launch(*arguments, **options).finish()
        self.await_quiet()
        return job

    def sidecars(self, node):
        lines = self.net.processes(node).items()
        return {line[1]: pid for pid, line in lines if len(line) == 2 and line[1].startswith("--be-sidecar")}

    def await_quiet(self):
        def is_quiet():
            lines = [line for node in self.net.nodes for line in self.net.processes(node).values()]
            return not any(line and str(jobs.BUILD) in line[0] and "hydra" not in line[0] for line in lines)

        wait_until(is_quiet, "the end of all ranks and sidecars")

    def hold_at_epoch_2(self, nodes, env=None):
        job = self.launch(nodes, 2, TALLY, LAST, env=SAVING | (env or {}), stdin=subprocess.PIPE)
        job.expect("entered 0")
        os.write(job.process.stdin.fileno(), b"..")
        job.wait_until((self.net.folder / "saved" / "epoch-2" / "manifest.json").exists, "the flush")
        return job

    def assert_resumed(self, job, epoch):
        self.assertEqual((job.status, told(job.stdout, "entered")), (0, [epoch]), job.stderr)
        self.assertEqual(told(job.stdout, "result"), [undisturbed()])
        self.assertNotIn("warning", job.stderr)

    def test_the_ranks_form_one_job(self):
        for nodes, ranks in ((1, 1), (1, 2), (3, 3), (3, 5)):
            job = self.run_on(nodes, ranks, MANNERS, "hello")
            expected = [f"rank {rank} of {ranks} in section 0" for rank in range(ranks)]
            self.assertEqual((job.status, sorted(job.stdout.splitlines()), job.stderr), (0, expected, ""))

    def test_messages_cross_the_network(self):
        job, traffic = traffic_during(self.net, ["n1", "n2"], lambda: self.run_on(2, 2, *HEAT, "direct"))
        self.assertEqual((job.status, len(checksum(job))), (0, 1), job.stderr)
        self.assertEqual(checksum(job), checksum(self.net.mpirun(*HEAT, "alone")))
        self.assertGreater(traffic, 200 * HALO_BYTES)

    def test_mpirun_and_the_launcher_resume_each_other_on_any_nodes(self):
        for epoch, nodes in enumerate((1, 2, None, 2, 1)):
            if nodes:
                job = self.run_on(nodes, 2, TALLY, LAST, env=STOPPING)
            else:
                job = self.net.mpirun("-n", 2, "--checkpoint-dir=saved", "--resume", "--stop-after=0", TALLY, LAST)
            self.assertEqual((job.status, told(job.stdout, "entered")), (75, [epoch]), job.stderr)
            self.assertIn(f"stopped at epoch {epoch + 1}", job.stderr)
            self.assertNotIn("warning", job.stderr)
        self.assert_resumed(self.run_on(2, 2, TALLY, LAST, env=SAVING), 5)

    def test_the_last_epoch_is_on_disk_when_the_launcher_returns(self):
        for nodes in (1, 2):
            env = {"ENCORE_CHECKPOINT_DIR": f"saved{nodes}", "TALLY_WORDS": str(1 << 20)}
            job = self.launch(nodes, 2, TALLY, 3, env=env).finish()
            self.assertTrue((self.net.folder / f"saved{nodes}" / "epoch-3" / "manifest.json").exists(), job.stderr)
            self.assertEqual((job.status, self.net.run(ENCORE, "verify", f"saved{nodes}").status), (0, 0))

    def test_a_death_ends_the_job_which_can_be_resumed(self):
        for nodes, victim in ((1, 1), (2, 1), (2, 0)):
            job = self.hold_at_epoch_2(nodes)
            node = self.net.nodes[victim % nodes]
            ranks = [pid for pid, line in self.net.processes(node).items() if line[:1] == [str(TALLY)]]
            self.assertEqual(self.net.signal(node, signal.SIGKILL, max(ranks)), 1)
            done = job.finish()
            self.assertNotIn(done.status, (0, 75))
            self.assertEqual((told(done.stdout, "entered"), told(done.stdout, "result")), ([0], []))
            self.await_quiet()
            self.assert_resumed(self.run_on(nodes, 2, TALLY, LAST, env=SAVING), 2)
            self.net.output("rm", "-r", "saved")

    def test_the_death_of_a_sidecar_ends_the_job(self):
        for nodes, node, role in ((1, "n1", "head"), (2, "n1", "head"), (2, "n2", "agent")):
            job = self.hold_at_epoch_2(nodes)
            self.assertEqual(self.net.signal(node, signal.SIGKILL, self.sidecars(node)[f"--be-sidecar-{role}"]), 1)
            done = job.finish()
            self.assertEqual(done.status, 1, done.stderr)
            self.assertIn("has lost its agent", done.stderr)
            self.await_quiet()
            self.net.output("rm", "-r", "saved")

    def test_a_partition_ends_all_ranks(self):
        job = self.hold_at_epoch_2(2, {"ENCORE_OPTIONS": "--node-timeout 2"})
        self.net.cut_pair("n1", "n2")
        self.addCleanup(self.net.heal_pair, "n1", "n2")
        self.await_quiet()
        done = job.finish()
        self.assertEqual(done.status, 1, done.stderr)
        self.assertIn("mpirun: lost node n2", done.stderr)

    def test_an_abort_s_code_is_the_job_s(self):
        for nodes in (1, 3):
            job = self.run_on(nodes, 3, MANNERS, "abort", 1, 42)
            self.assertEqual((job.status, job.stdout), (42, "last words"), job.stderr)
            self.assertIn("rank 1 called MPI_Abort with code 42", job.stderr)

    def test_an_exit_ends_the_job_only_before_finalize(self):
        job = self.run_on(2, 2, MANNERS, "exit", 1, 0)
        self.assertEqual(job.status, 1)
        self.assertIn("rank 1 died or exited without calling MPI_Finalize", job.stderr)
        job = self.run_on(2, 2, MANNERS, "fail-late", 1, 3)
        self.assertEqual((job.status, job.stdout), (3, "rank 0 ran to its end\n"), job.stderr)

    def test_a_refusal_ends_every_rank(self):
        self.run_on(1, 2, TALLY, LAST, env=STOPPING)
        for nodes in (1, 3):
            for env, reason in (
                (SAVING, "epoch 1 has 2 ranks, and this job has 3"),
                (SAVING | {"ENCORE_RESUME": "0"}, "holds checkpoints up to epoch 1"),
                ({"ENCORE_PMI": "pmi2", "ENCORE_PMI_LIBRARY": "/nowhere/lib.so"}, "cannot load /nowhere/lib.so"),
            ):
                job = self.run_on(nodes, 3, TALLY, LAST, env=env)
                self.assertNotEqual(job.status, 0)
                self.assertEqual(told(job.stdout, "entered"), [])
                self.assertIn(reason, job.stderr)

    def test_a_sidecar_s_command_line_holds_only_its_role_and_it_is_no_child_of_a_rank(self):
        job = self.hold_at_epoch_2(2)
        self.assertEqual(sorted(self.sidecars("n1")), ["--be-sidecar-agent", "--be-sidecar-head"])
        self.assertEqual(sorted(self.sidecars("n2")), ["--be-sidecar-agent"])
        (rank,) = (pid for pid, line in self.net.processes("n1").items() if line[:1] == [str(TALLY)])
        self.assertEqual(Path(f"/proc/{rank}/task/{rank}/children").read_text(), "")
        os.write(job.process.stdin.fileno(), b"." * LAST)
        self.assert_resumed(job.finish(), 0)
