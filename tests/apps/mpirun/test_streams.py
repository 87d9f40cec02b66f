"""Standard input and output."""

import hashlib
import os
import pty
import random
import signal
import subprocess
import unittest

from jobs import MPIRUN, SANITIZE, mpirun
from live import LIMIT_S, MANNERS, LaunchTest, python, read_until, resident_kib

# Writes to stdout until it has been blocked for a while, says so on stderr, and goes on.
FLOOD = """
import os, select
os.set_blocking(1, False)
while select.select([], [1], [], 0.3)[1]:
    os.write(1, b"flood\\n" * 600)
os.write(2, b"blocked\\n")
select.select([], [], [])
"""

# Is a terminal's foreground process, with `mpirun cat` in its background until the first line has been typed.
JOB_CONTROL = """
import fcntl, os, select, subprocess, sys, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
job = subprocess.Popen([sys.argv[1], "sh", "-c", "echo started; head -n 1"], process_group=0)
select.select([0], [], [])
stopped = subprocess.run([sys.argv[1], "--timeout", "0.3", "sleep", "600"], process_group=0, timeout=25)
os.tcsetpgrp(0, job.pid)
sys.exit(job.wait(25) + stopped.returncode)
"""


class Output(LaunchTest):
    def test_lines_written_in_pieces_never_mix(self):
        script = """
import os
mark = os.environ["ENCORE_RANK"].encode()
for line in range(150):
    for piece in range(3):
        os.write(1 + line % 2, mark * (100_000 if line == 70 else 1000))
    os.write(1 + line % 2, b"\\n")
"""
        job = self.start("-n", 4, *python(script), stderr=subprocess.STDOUT)
        self.assertEqual(job.finish(), 0)
        self.assertEqual([line[:80] for line in job.stdout.splitlines() if len(set(line)) > 1], [])
        self.assertEqual([job.stdout.count(mark) for mark in "0123"], [149 * 3000 + 300_000] * 4)

    def test_a_prompt_shows_at_once_and_does_not_hold_up_other_ranks_for_ever(self):
        os.mkfifo(self.folder / "gate")
        asks = ["sh", "-c", "printf 'name? '; read name; echo $name"]
        job = self.start(*asks, ":", "cat", self.folder / "gate")
        self.assertEqual(job.expect("? "), "name? ")
        (self.folder / "gate").write_text("news\n")
        self.assertEqual(job.expect("news\n"), "\nnews\n")
        self.assertEqual((job.finish(b"Ada\n"), job.stdout), (0, "Ada\n"))

    def test_a_line_that_a_full_stdio_buffer_cut_waits_for_its_end(self):
        os.mkfifo(self.folder / "gate")
        cut = python("import os; os.write(1, b'a' * 4092 + b'\\ncut'); input(); print(' line')")
        job = self.start(*cut, ":", "cat", self.folder / "gate")
        job.expect("\n")
        (self.folder / "gate").write_text("news\n")
        self.assertEqual(job.expect("\n"), "news\n")
        self.assertEqual((job.finish(b"\n"), job.stdout), (0, "cut line\n"))

    def test_a_last_line_gets_a_newline_only_if_another_rank_follows(self):
        self.assertEqual(mpirun("-n", 2, "printf", "x").stdout, "x\nx")

    def test_a_filter_that_outlives_its_rank_is_heard(self):
        self.assertEqual(mpirun("bash", "-c", "exec > >(tr a b); echo a").stdout, "b\n")

    def test_the_job_ends_when_its_reader_does(self):
        job = self.start("-n", 2, "yes")
        job.expect("y\n")
        job.process.stdout.close()
        self.assertEqual(job.process.wait(LIMIT_S), 128 + signal.SIGPIPE)
        self.assertEqual(job.process.stderr.read(), b"")

    def test_output_that_cannot_be_written_is_a_failure(self):
        with open("/dev/full", "wb") as full:
            job = self.start("echo", "lost", stdout=full)
        self.assertEqual(job.finish(), 1)
        self.assertIn("No space left on device", job.stderr)

    def test_a_stalled_reader_blocks_the_ranks_but_not_mpirun(self):
        job = self.start(*python(FLOOD))
        read_until(job.process.stderr.fileno(), b"blocked\n")
        self.assertLess(resident_kib(job.process.pid), (256 if SANITIZE else 8) << 10)
        job.process.terminate()
        self.assertEqual(job.process.wait(LIMIT_S), 128 + signal.SIGTERM)

    def test_closed_streams_are_harmless(self):
        self.assertEqual(mpirun("sh", "-c", 'exec "$0" -n 2 "$1" hello <&- >&- 2>&-', MPIRUN, MANNERS).status, 0)


class Input(LaunchTest):
    def test_any_bytes_reach_rank_0_intact_and_no_other(self):
        data = random.Random(1).randbytes(1 << 20) * 70
        job = self.start("--tag-output", "-n", 2, "md5sum")
        self.assertEqual(job.finish(data), 0)
        expected = [f"[{rank}] {hashlib.md5(part).hexdigest()}  -" for rank, part in enumerate((data, b""))]
        self.assertEqual(sorted(job.stdout.splitlines()), expected)

    def test_input_that_nobody_reads_or_that_never_ends_holds_nothing_up(self):
        self.assertEqual(mpirun("true", stdin="x" * (1 << 20)).status, 0)
        self.assertEqual(self.start("true").process.wait(LIMIT_S), 0)

    def open_terminal(self):
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        return ends

    def test_on_a_terminal_an_mpi_program_needs_no_fflush(self):
        keyboard, terminal = self.open_terminal()
        job = self.start(MANNERS, "prompt", stdin=terminal, stdout=terminal)
        read_until(keyboard, b"name? ")
        os.write(keyboard, b"Ada\n")
        self.assertEqual(job.finish(), 0)

    def test_a_background_job_is_not_stopped_by_typing_and_reads_it_in_the_foreground(self):
        keyboard, terminal = self.open_terminal()
        command = [*python(JOB_CONTROL), MPIRUN]
        options = {"stdin": terminal, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, start_new_session=True, **options) as shell:
            read_until(shell.stdout.fileno(), b"started\n")
            os.write(keyboard, b"typed\n")
            self.assertEqual(shell.communicate(timeout=LIMIT_S)[0], b"typed\n")
        self.assertEqual(shell.returncode, 124)


class Replay(LaunchTest):
    JOB = ("--inject", "kill:rank=0,epoch=1", "-n", 2, MANNERS, "input", 0, 2)
    LIMIT = 64 << 20

    def test_a_replacement_reads_a_pipe_again_up_to_the_limit(self):
        job = self.start(*self.JOB)
        self.assertEqual(job.finish(b"\1" * self.LIMIT), 0)
        self.assertEqual(job.stdout, f"read {self.LIMIT} bytes with sum {self.LIMIT}\n" * 2)

    def test_past_the_limit_the_restart_is_refused(self):
        job = self.start(*self.JOB)
        self.assertEqual(job.finish(b"\1" * (self.LIMIT + 1)), 1)
        self.assertRegex(job.stderr, "cannot restart rank 0: .* at most 64 MiB")

    def test_a_file_has_no_limit_and_is_rewound_to_where_it_stood(self):
        with open(self.folder / "input", "w+b", buffering=0) as file:
            file.write(b"\7\1")
            file.truncate(self.LIMIT + 10)
            file.seek(1)
            job = self.start(*self.JOB, stdin=file)
        self.assertEqual(job.finish(), 0)
        self.assertEqual(job.stdout, f"read {self.LIMIT + 9} bytes with sum 1\n" * 2)


if __name__ == "__main__":
    unittest.main()
