"""The settings of a program that mpirun has not started, as far as they need no launcher."""

import json
import shutil
import tempfile
import unittest
from pathlib import Path

import jobs
from launchers import LAST, MANNERS, SAVING, STOPPING, TALLY, told


class Settings(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_alone(self, env, *command):
        return jobs.command(*(command or (TALLY, LAST)), env=env, cwd=self.folder, input="")

    def assert_refused(self, env, reason):
        done = self.run_alone(env)
        self.assertEqual((done.returncode != 0, done.stdout), (True, ""), done.stderr)
        self.assertRegex(done.stderr, reason)

    def test_a_lone_program_and_mpirun_resume_each_other(self):
        done = self.run_alone(STOPPING)
        self.assertEqual((done.returncode, told(done.stdout, "entered")), (75, [0]), done.stderr)
        job = jobs.mpirun("--checkpoint-dir=saved", "--resume", "--stop-after=0", TALLY, LAST, cwd=self.folder)
        self.assertEqual((job.status, told(job.stdout, "entered")), (75, [1]), job.stderr)
        done = self.run_alone(SAVING | {"ENCORE_OPTIONS": "--keep=1 --report 'the report'"})
        self.assertEqual((done.returncode, told(done.stdout, "entered")), (0, [2]), done.stderr)
        self.assertEqual(told(done.stdout, "result"), told(self.run_alone({}).stdout, "result"))
        self.assertNotIn("warning", job.stderr + done.stderr)
        self.assertEqual([path.name for path in (self.folder / "saved").glob("epoch-*")], [f"epoch-{LAST}"])
        self.assertEqual(json.loads((self.folder / "the report").read_text())["epoch"], LAST)

    def test_a_timeout_ends_a_rank_that_is_outside_mpi(self):
        self.assertEqual(self.run_alone({"ENCORE_OPTIONS": "--timeout 0.5"}, MANNERS, "idle").returncode, 124)

    def test_bad_settings_are_named(self):
        for env, reason in (
            ({"ENCORE_PMI": "pmi3"}, "ENCORE_PMI is 'pmi3'"),
            ({"ENCORE_RESUME": "1"}, "ENCORE_RESUME needs ENCORE_CHECKPOINT_DIR"),
            (SAVING | {"ENCORE_RESUME": "yes"}, "ENCORE_RESUME is 'yes', not 0 or 1"),
            ({"ENCORE_OPTIONS": "--inject kill:rank=0,epoch=1"}, "ENCORE_OPTIONS: --inject is not one of .*--keep"),
            ({"ENCORE_OPTIONS": "now"}, "ENCORE_OPTIONS: 'now' is not an option"),
            ({"ENCORE_OPTIONS": "--report"}, "ENCORE_OPTIONS: --report needs a value"),
            ({"ENCORE_OPTIONS": "--timeout soon"}, "ENCORE_OPTIONS: --timeout"),
        ):
            with self.subTest(env):
                self.assert_refused(env, reason)

    def test_one_of_several_processes_never_runs_alone_unasked(self):
        missing = {"ENCORE_PMI_LIBRARY": "/nowhere/lib.so"}
        for env, reason in (
            ({"SLURM_STEP_NUM_TASKS": "4"}, "one of 4 processes .* srun --mpi=pmix"),
            ({"PMI_SIZE": "4"}, "one of 4 processes"),
            ({"PMI_SIZE": "4", "PMI_FD": "0"}, "PMI_FD names no open socket"),
            (
                {"PMI_SIZE": "4", "PMI_FD": "0", "PMI_JOBID": "1"} | missing,
                "cannot load /nowhere/lib.so.* PMI-2 client library",
            ),
            ({"PMIX_NAMESPACE": "job"} | missing, "cannot load /nowhere/lib.so.* PMIx client|built without pmix.h"),
        ):
            with self.subTest(env):
                self.assert_refused(env, reason)
                done = self.run_alone(env | {"ENCORE_PMI": "none"}, MANNERS, "hello")
                self.assertEqual(done.stdout, "rank 0 of 1 in section 0\n")

    def test_a_library_without_its_mpirun_says_so(self):
        (self.folder / "lib").mkdir()
        library = shutil.copy(jobs.BUILD / "lib" / "libmpi.so.12", self.folder / "lib")
        self.assert_refused(SAVING | {"LD_LIBRARY_PATH": str(Path(library).parent)}, "cannot run .*/bin/mpirun")


if __name__ == "__main__":
    unittest.main()
