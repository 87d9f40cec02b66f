"""Runs tally.c on a checkpoint directory."""

import functools
import os
import re
import shutil
import sys
import time
from pathlib import Path

import jobs

sys.path.append(str(Path(__file__).parents[1] / "mpirun"))
from live import LIMIT_S, LaunchTest

TALLY = jobs.program("tally")
ENCORE = jobs.BUILD / "bin" / "encore"
SAMPLES = Path(__file__).parent / "samples"
LAST = 6

# Root may write anywhere, unless it gives that right up.
OBEYING_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []


def told(output, what):
    return [int(number) for number in re.findall(rf"^{what} (\d+)$", output, re.MULTILINE)]


@functools.cache
def undisturbed(last=LAST, words=64):
    (result,) = told(jobs.mpirun("-n", 2, TALLY, last, env={"TALLY_WORDS": str(words)}).stdout, "result")
    return result


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != "encore.lock")
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 1
    path.write_bytes(data)


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


class DiskTest(LaunchTest):
    def setUp(self):
        super().setUp()
        self.dir = self.folder / "saved"

    def words(self, *options, ranks=2, command=(TALLY, LAST)):
        return ["--checkpoint-dir", self.dir, *options, "-n", ranks, *command]

    def run_job(self, *options, env=None, **shape):
        return jobs.mpirun(*self.words(*options, **shape), env=env)

    def run_obeying_permissions(self, *options, env=None):
        done = jobs.command(*OBEYING_PERMISSIONS, jobs.MPIRUN, *self.words(*options), input="", env=env)
        return jobs.Job(done.returncode, done.stdout, done.stderr, {})

    def start_job(self, *options, env=None, **shape):
        """The job waits in its loop until step() lets it go on."""
        job = self.start(*self.words(*options, **shape), env=os.environ | (env or {}))
        job.expect("entered ")
        job.epoch = int(job.expect("\n"))
        return job

    def step(self, job, count=1, flushed=True):
        for _ in range(count):
            job.process.stdin.write(b".")
            job.epoch += 1
            job.expect(f"committed {job.epoch}\n")
            if flushed:
                self.wait_for((self.dir / f"epoch-{job.epoch}" / "manifest.json").exists)

    def wait_for(self, condition):
        deadline = time.monotonic() + LIMIT_S
        while not condition():
            self.assertLess(time.monotonic(), deadline, condition)
            time.sleep(0.001)

    def kill_job(self, job):
        job.process.kill()
        self.assertEqual(job.finish(), -9)

    def use_sample(self, name="plain"):
        """Epochs 2 and 3 of `mpirun -n 2 tally 6`."""
        shutil.rmtree(self.dir, ignore_errors=True)
        shutil.copytree(SAMPLES / f"format-1-{name}", self.dir)

    def make_read_only(self, top):
        for path in [top, *top.rglob("*")]:
            mode = path.stat().st_mode
            path.chmod(mode & ~0o222)
            self.addCleanup(path.chmod, mode)

    def names(self):
        return sorted(path.name for path in self.dir.iterdir() if path.name != "encore.lock")

    def assert_resumed(self, job, epoch, **shape):
        self.assertEqual((job.status, told(job.stdout, "entered")[:1]), (0, [epoch]), job.stderr)
        self.assertEqual(set(told(job.stdout, "result")), {undisturbed(**shape)})

    def assert_refused(self, run, *texts):
        """No rank runs, and no file changes."""
        before = contents(self.dir)
        job = run()
        self.assertEqual((job.status, job.stdout), (1, ""), job.stderr)
        for text in texts:
            self.assertIn(text, job.stderr)
        self.assertEqual(contents(self.dir), before)
