"""Each fault, trigger and victim of --inject, and --trace."""

import re
import resource
import signal
import unittest

import jobs
from chatter import CHATTER, ChatterTest, by_rank, deaths, faults, injected, undisturbed


class Triggers(ChatterTest):
    def test_epoch_0_is_the_entry_into_the_loop(self):
        self.assertEqual(faults(self.survive("kill:rank=1,epoch=0")), [([1], 9, 0)])

    def test_a_call_is_counted_over_all_processes_of_its_rank(self):
        job = self.survive("kill:rank=1,call=MPI_Allreduce,count=9", "kill:rank=1,call=MPI_Allreduce,count=4")
        self.assertEqual(faults(job), [([1], 9, 1), ([1], 9, 3)])
        self.assertEqual(job.report["trace"]["ranks"][1]["calls"]["MPI_Allreduce"], 9 + 2 * 3)

    def test_local_calls_and_the_first_and_last_are_triggers_too(self):
        for call, epoch in (("MPI_Init", 0), ("MPI_Comm_rank", 0), ("MPIX_Restore", 0), ("MPI_Finalize", 6)):
            with self.subTest(call):
                job = self.survive(f"kill:rank=2,call={call}", options=["--recovery=stages"])
                self.assertEqual(faults(job), [([2], 9, epoch)])

    def test_each_step_of_a_commit_has_its_outcome(self):
        for step, epochs in (("begin", [2]), ("copy", [2]), ("staged", [2]), ("voted", [2, 3]), ("done", [3])):
            with self.subTest(step):
                ((ranks, _, epoch),) = faults(self.survive(f"kill:rank=0,point=commit.{step},count=3"))
                self.assertEqual(ranks, [0])
                self.assertIn(epoch, epochs)

    def test_a_second_death_at_each_step_of_a_recovery(self):
        steps = [(f"recovery.{step}", 0) for step in ("revoked", "noticed", "parked", "gathered", "released")]
        steps += [(f"respawn.{step}", victim) for step in ("started", "connected") for victim in (0, 1)]
        for step, victim in steps:
            with self.subTest(step=step, victim=victim):
                job = self.survive("kill:rank=1,epoch=2", f"kill:rank={victim},point={step}")
                self.assertEqual((deaths(job), {epoch for _, _, epoch in faults(job)}), (2, {2}))

    def test_the_whole_job_dies_at_each_step_of_a_flush_and_resumes(self):
        for step, is_saved in (("begin", False), ("written", False), ("published", True)):
            with self.subTest(step):
                job = ["--checkpoint-dir", self.folder / step, "--resume", "--tag-output", "-n", 3, CHATTER, 6]
                killed = jobs.mpirun(*injected(f"kill:rank=job,point=flush.{step}"), *job)
                self.assertEqual(killed.status, -signal.SIGKILL)
                resumed = jobs.mpirun(*job)
                self.assertEqual(resumed.report["resumed_epoch"] > 0, is_saved)
                result = re.search(r"result \d+", undisturbed(3, 6)[1][-2])[0]
                self.assertIn(result, by_rank(resumed.stdout)[1][-2])

    def test_after_fires_on_time_and_not_once_the_job_is_complete(self):
        slow = "delay:rank=1,epoch=1,for=400ms"
        job = self.survive(slow, "kill:rank=0,after=100ms", "kill:rank=0,after=1h", options=["--recovery=stages"])
        (fault,) = job.report["faults"]
        self.assertGreaterEqual(fault["at_ms"], 100)
        self.assertIn("--inject kill:rank=0,after=1h never fired; the job ended at epoch 6", job.stderr)


class Victims(ChatterTest):
    def test_listed_ranks_die_at_once(self):
        self.assertEqual(faults(self.survive("kill:rank=1+3,epoch=2", ranks=4)), [([1, 3], 9, 2)])
        self.assertEqual(faults(self.survive("kill:rank=all,call=MPI_Barrier")), [([0, 1, 2], 9, 6)])

    def test_a_seed_fixes_a_random_victim_and_a_missing_one_is_told(self):
        job = self.survive("kill:rank=random,epoch=2", ranks=8)
        seed = re.search(r"has (seed=\d+)", job.stderr)[1]
        self.assertEqual(faults(self.survive(f"kill:rank=random,epoch=2,{seed}", ranks=8)), faults(job))
        victims = {faults(self.survive(f"kill:rank=random,epoch=1,seed={seed}"))[0][0][0] for seed in range(8)}
        self.assertEqual(victims, {0, 1, 2})

    def test_the_program_behind_a_wrapper_is_struck(self):
        job = self.survive("kill:rank=1,epoch=2", wrapper=["sh", "-c", '"$@"; exit 0', "sh"])
        self.assertEqual(faults(job), [([1], 9, 2)])


class Kinds(ChatterTest):
    def test_any_signal_kills_and_is_no_attempt(self):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        specs = [
            "kill:rank=0,epoch=1,signal=ABRT",
            "kill:rank=1,epoch=2,signal=sigterm",
            "kill:rank=2,epoch=3,signal=14",
        ]
        job = self.survive(*specs, options=["--max-restarts", 0])
        self.assertEqual(faults(job), [([0], 6, 1), ([1], 15, 2), ([2], 14, 3)])

    def test_a_signal_that_is_handled_is_no_fault(self):
        job = self.survive("kill:rank=1,epoch=2,signal=USR2")
        self.assertEqual((faults(job), job.stderr), ([], "[1] handled\n"))

    def test_a_delay_or_a_short_stop_only_takes_time(self):
        for kind in ("delay", "stop"):
            job = self.survive(f"{kind}:rank=0+2,call=MPI_Allreduce,for=150ms")
            self.assertEqual((faults(job), job.stderr), ([], ""))
            self.assertGreaterEqual(job.report["trace"]["elapsed_ms"], 150)


class Traces(ChatterTest):
    def test_a_trace_counts_calls_steps_and_lines(self):
        trace = self.survive().report["trace"]
        self.assertEqual([trace["epochs"][end]["epoch"] for end in (0, -1)], [0, 6])
        for rank in trace["ranks"]:
            self.assertEqual((rank["calls"]["MPI_Allreduce"], rank["steps"]["commit.voted"]), (12, 6))
            self.assertEqual((rank["latest_call"], rank["in_call"]), ("MPI_Finalize", False))
            self.assertEqual((rank["prologue_lines"], rank["committed_lines"]), (2, 8))

    def test_it_names_the_call_in_which_each_rank_hangs(self):
        stop = injected("stop:rank=1,call=MPI_Barrier")
        job = jobs.mpirun("--trace", "--timeout", 2, *stop, "-n", 2, CHATTER, 1)
        self.assertEqual(job.status, 124)
        self.assertRegex(job.stderr, r"rank 1 \(pid \d+\) is stopped until it gets SIGCONT")
        where = [(rank["latest_call"], rank["in_call"]) for rank in job.report["trace"]["ranks"]]
        self.assertEqual(where, [("MPI_Barrier", True)] * 2)


if __name__ == "__main__":
    unittest.main()
