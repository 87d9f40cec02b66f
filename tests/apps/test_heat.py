"""The heat example in C."""

import re
import shutil
import struct
import tempfile
import unittest
from pathlib import Path

import jobs

HEAT = jobs.BUILD / "examples" / "heat"
SMALL = ["--cells", 23, "--steps", 47, "--interval", 5]


def plain_checksum(cells, steps):
    """The same physics and the same checksum, on one undivided plate."""

    def start(y, x):
        return 100.0 if (x - 0.4) * (x - 0.4) + (y - 0.55) * (y - 0.55) < 0.04 else 10 * x + 20 * y

    def scramble(bits):
        for _ in range(3):
            bits = (bits ^ bits >> 31) * 0x9E3779B97F4A7C15 % 2**64
        return bits

    plate = {(r, c): start((r + 0.5) / cells, (c + 0.5) / cells) for r in range(cells) for c in range(cells)}
    for _ in range(steps):
        at = plate.get
        plate = {
            (r, c): 0.2 * (own + at((r, c - 1), 0) + at((r, c + 1), 0) + at((r - 1, c), 0) + at((r + 1, c), 0))
            for (r, c), own in plate.items()
        }
    bits = struct.unpack(f"{len(plate)}Q", struct.pack(f"{len(plate)}d", *plate.values()))
    return f"{sum(scramble(value ^ scramble(place + 1)) for place, value in enumerate(bits)) % 2**64:016x}"


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)


class Heat(InFolder):
    def solve(self, ranks, *options):
        job = jobs.mpirun(*options, "-n", ranks, HEAT, *SMALL, self.folder / "saved state")
        self.assertEqual(job.status, 0, job.stderr)
        self.assertEqual(set(re.findall(r"checksum (\w+)", job.stdout)), {plain_checksum(23, 47)})
        return job

    def test_any_rank_count_gives_the_bits_of_an_undivided_plate(self):
        for ranks in (1, 2, 4, 6, 7):
            with self.subTest(ranks=ranks):
                self.solve(ranks)

    def test_each_rank_keeps_two_files(self):
        self.solve(2)
        names = sorted(path.name for path in (self.folder / "saved state").iterdir())
        self.assertEqual(names, ["heat.0.0", "heat.0.1", "heat.1.0", "heat.1.1"])

    def test_faults_change_no_bit(self):
        kills = [(4, 1), (0, 4), (5, 9)]
        job = self.solve(6, *[word for rank, at in kills for word in ("--inject", f"kill:rank={rank},epoch={at}")])
        faults = [(fault["restarted"], fault["epoch"]) for fault in job.report["faults"]]
        self.assertEqual(faults, [([rank], at) for rank, at in kills])

    def test_bad_arguments_get_one_line_that_names_the_cause(self):
        (self.folder / "file").touch()
        for arguments, cause in (
            ([], "one folder"),
            (["a", "b"], "one folder"),
            (["--colour", "a"], "unknown option --colour"),
            (["-xy", "a"], "unknown option -x"),
            (["a", "--steps"], "--steps needs a number"),
            (["--steps", "1e3", "a"], "--steps .* not '1e3'"),
            (["--interval", 0, "a"], "--interval .* not '0'"),
            (["--cells", 10**20, "a"], "--cells .* 1 to 32768"),
            (["--cells", 2, "a"], "3 x 1 ranks need --cells 3"),
            (["file"], "'file': Not a directory"),
        ):
            with self.subTest(arguments):
                job = jobs.mpirun("-n", 3, HEAT, *arguments, cwd=self.folder)
                self.assertEqual((job.status, job.stdout), (2, ""))
                (line,) = re.findall("^heat: .*", job.stderr, re.MULTILINE)
                self.assertRegex(line, cause)

    def test_a_checkpoint_that_cannot_be_written_ends_the_job(self):
        (self.folder / "heat.1.1").mkdir()
        job = jobs.mpirun("-n", 2, HEAT, *SMALL, self.folder)
        self.assertEqual(job.status, 1)
        self.assertRegex(job.stderr, "rank 1 cannot write .*heat.1.1: Is a directory")


if __name__ == "__main__":
    unittest.main()
