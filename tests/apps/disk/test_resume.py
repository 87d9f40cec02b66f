"""--checkpoint-dir and --resume on a disk that works."""

import os
import random
import shutil
import time
import unittest
from pathlib import Path

import jobs
from disk import ENCORE, LAST, TALLY, DiskTest, contents, told, undisturbed


class Resume(DiskTest):
    def test_one_command_serves_the_first_run_and_the_next(self):
        self.dir = self.folder / "not" / "yet" / os.fsdecode(b"made \xff")
        first = self.run_job("--resume")
        self.assert_resumed(first, 0)
        self.assertIn("holds no checkpoint; starting at epoch 0", first.stderr)
        second = self.run_job("--resume")
        self.assert_resumed(second, LAST)
        self.assert_one_line(second, 0, f"resuming from epoch {LAST} in ")
        reported = [(job.report["resumed_epoch"], job.report["disk_epoch"]) for job in (first, second)]
        self.assertEqual(reported, [(0, LAST), (LAST, LAST)])

    def test_rule_23_regions_restart_files_and_kept_handles_outlive_the_whole_job(self):
        job = self.start_job()
        self.step(job, 2)
        self.kill_job(job)
        self.assert_resumed(self.run_job("--resume"), 2)

    def test_a_job_that_is_killed_whole_at_random_instants_ends_with_the_same_bits(self):
        env, command = {"TALLY_WORDS": "70000"}, (TALLY, 2000)
        chance = random.Random(seed := random.randrange(2**32))
        epochs = []
        for round_number in range(16):
            compress = ["--compress"] * (round_number % 2)
            job = self.start_job("--resume", "--keep", 1, *compress, env=env, command=command)
            epochs.append(job.epoch)
            if round_number % 4 == 0:
                self.step(job)  # so that there is progress on any machine
            job.process.stdin.write(b"." * 20)
            if round_number % 4 < 2:
                time.sleep(chance.uniform(0, 0.05))
            else:  # aim at a flush, which takes little of the time
                known = self.names()
                deadline = time.monotonic() + 1
                while self.names() == known and time.monotonic() < deadline:
                    pass
                time.sleep(chance.uniform(0, 0.004))
            self.kill_job(job)
            self.assertNotIn("damaged", job.stderr, seed)
        self.assertEqual(epochs, sorted(epochs), seed)
        last = epochs[-1] + 25
        job = self.run_job("--resume", "--keep", 1, env=env, command=(TALLY, last))
        self.assertGreaterEqual(job.report["resumed_epoch"], max(epochs[-1], 4))
        self.assert_resumed(job, job.report["resumed_epoch"], last=last, words=70000)
        self.assertEqual(self.names(), [f"epoch-{last}"], seed)

    def test_a_resumed_job_recovers_to_the_epoch_that_it_began_at(self):
        self.use_sample()
        job = self.run_job("--resume", "--inject", "kill:rank=1,epoch=3")
        self.assert_resumed(job, 3)
        self.assertEqual([(fault["ranks"], fault["epoch"]) for fault in job.report["faults"]], [([1], 3)])

    def test_the_stored_samples_resume(self):
        for name in ("plain", "compressed"):
            self.use_sample(name)
            self.assert_resumed(self.run_job("--resume"), 3)

    def test_without_resume_checkpoints_are_never_overwritten(self):
        self.use_sample()
        self.assert_refused(self.run_job, "holds checkpoints up to epoch 3", "--resume")

    def test_another_rank_count_is_refused(self):
        self.use_sample()
        self.assert_refused(lambda: self.run_job("--resume", ranks=3), "epoch 3 has 2 ranks, and this job has 3")

    def test_a_path_that_is_no_checkpoint_directory_is_refused(self):
        self.use_sample()
        for name, text in (("epoch-3", "is one epoch"), ("epoch-3/rank-0.data", "Not a directory")):
            job = jobs.mpirun("--checkpoint-dir", self.dir / name, "--resume", "true")
            self.assert_one_line(job, 1, text)

    def test_another_program_or_other_arguments_bring_a_warning(self):
        self.run_job(command=(TALLY, LAST, "field", "it's", os.fsdecode(b"\xff\n")))
        same = ["field", "it's", os.fsdecode(b"\xff\n")]
        moved, renamed = shutil.copy(TALLY, self.folder), shutil.copy(TALLY, self.folder / "other")
        env = {"LD_LIBRARY_PATH": str(jobs.BUILD / "lib")}

        def warnings(*command):
            job = self.run_job("--resume", command=command, env=env)
            self.assert_resumed(job, LAST)
            return "".join(line for line in job.stderr.splitlines() if "warning" in line)

        self.assertEqual(warnings(moved, LAST, *same), "")
        self.assertIn("by another program", warnings(renamed, LAST, *same))
        self.assertRegex(warnings(TALLY, LAST), r"with other arguments: -n 2 .* 6 field \$'it\\'s' \$'\\xff\\x0a'$")
        with open(moved, "ab") as program:
            program.write(b"\0")
        self.assertIn("by another build of the program", warnings(moved, LAST, *same))


class Directory(DiskTest):
    def test_two_jobs_cannot_share_it(self):
        first = self.start_job()
        self.step(first)
        self.assert_refused(lambda: self.run_job("--resume"), f"in use by another job (process {first.process.pid} on ")
        self.assertEqual(first.finish(), 0)
        self.assertEqual(told(first.stdout, "result"), [undisturbed()])

    def test_no_rank_inherits_the_lock(self):
        job = self.run_job(command=("sh", "-c", "ls -l /proc/$$/fd/"))
        self.assertIn("pipe:", job.stdout)
        self.assertNotIn(str(self.dir), job.stdout)

    def test_keep_says_how_many_epochs_stay(self):
        for options, kept in (([], [4, 5]), (["--keep", 1], [5]), (["--keep", 4], [2, 3, 4, 5])):
            self.dir = self.folder / str(len(kept))
            job = self.start_job(*options, command=(TALLY, 5))
            self.step(job, 5)
            self.assertEqual((job.finish(), job.stderr), (0, ""))
            self.assertEqual(self.names(), [f"epoch-{epoch}" for epoch in kept])

    def test_pruning_leaves_what_is_not_ours(self):
        self.use_sample()
        theirs = ["notes", "epoch-1", "epoch-02/rank-0.data", "epoch-3/rank-0.data.bak", "epoch-9/plot.png"]
        for name in theirs:
            (self.dir / name).parent.mkdir(exist_ok=True)
            (self.dir / name).write_text(name)
        elsewhere = Path(shutil.move(self.dir / "epoch-2", self.folder / "archive"))
        (self.dir / "epoch-2").symlink_to(elsewhere)
        archived = contents(elsewhere)
        self.assert_resumed(self.run_job("--resume", "--keep", 1), 3)
        self.assertEqual([(self.dir / name).read_text() for name in theirs], theirs)
        self.assertEqual(os.listdir(self.dir / "epoch-3"), ["rank-0.data.bak"])
        self.assertEqual(contents(elsewhere), archived)

    def test_a_job_that_is_faster_than_the_disk_has_epochs_skipped(self):
        self.assertEqual(self.run_job("--keep", 1000, ranks=1, command=(TALLY, 400)).status, 0)
        self.assertIn("epoch-400", self.names())
        self.assertLess(len(self.names()), 400)
        self.assertEqual(jobs.command(ENCORE, "verify", self.dir).returncode, 0)

    def test_an_image_that_is_written_in_several_windows_is_whole(self):
        self.assertEqual(self.run_job(ranks=1, command=(TALLY, 1), env={"TALLY_WORDS": "8500000"}).status, 0)
        self.assertGreater((self.dir / "epoch-1" / "rank-0.data").stat().st_size, 2 * (32 << 20))
        self.assertEqual(jobs.command(ENCORE, "verify", self.dir).stdout, "epoch 1 is intact\n")

    def test_compress_makes_smaller_files_that_a_job_without_it_resumes(self):
        env = {"TALLY_WORDS": "300000"}
        self.assertEqual(self.run_job("--compress", "--stop-after", 0, env=env).status, 75)
        self.assertLess((self.dir / "epoch-1" / "rank-1.data.zst").stat().st_size, 300000 * 8 / 10)
        self.assert_resumed(self.run_job("--resume", env=env), 1, words=300000)


class OwnFiles(DiskTest):
    """Rule 24."""

    def setUp(self):
        super().setUp()
        self.env = {"TALLY_OWN_FILES": str(self.folder)}

    def resume(self):
        return self.run_job("--resume", env=self.env)

    def stop_at_epoch_1(self):
        self.assertEqual(self.run_job("--stop-after", 0, env=self.env).status, 75)

    def test_rule_24_a_job_without_data_resumes_from_its_last_epoch(self):
        self.stop_at_epoch_1()
        self.assert_resumed(self.resume(), 1)

    def test_rule_24_it_is_refused_after_the_whole_job_was_killed(self):
        (self.dir / "epoch-2").mkdir(parents=True)
        (self.dir / "epoch-2" / "last").touch()  # another job's
        job = self.start_job(env=self.env)
        self.step(job, 2)
        self.kill_job(job)
        self.assert_refused(self.resume, "epoch 2 holds no data of the program and is not known to be its job's last")

    def test_rule_24_an_epoch_stops_being_the_last_before_the_resumed_job_runs(self):
        self.stop_at_epoch_1()
        self.kill_job(self.start_job("--resume", env=self.env))
        self.assert_refused(self.resume, "epoch 1 holds no data")

    def test_rule_24_it_is_the_last_again_if_that_job_ends_with_no_checkpoint(self):
        self.stop_at_epoch_1()
        self.assertEqual(self.run_job("--resume", command=["false"]).status, 1)
        self.assert_resumed(self.resume(), 1)

    def test_rule_24_there_is_no_falling_back(self):
        self.stop_at_epoch_1()
        self.assertEqual(self.run_job("--resume", "--stop-after", 0, env=self.env).status, 75)
        (self.dir / "epoch-2" / "rank-0.data").unlink()
        self.assert_refused(self.resume, "rank-0.data is missing", "epoch 1 holds no data")

    def test_rule_24_a_mark_that_cannot_be_removed_is_not_relied_on(self):
        self.stop_at_epoch_1()
        self.make_read_only(self.dir)
        self.assert_refused(lambda: self.run_obeying_permissions("--resume", env=self.env), "must stop being marked")


if __name__ == "__main__":
    unittest.main()
