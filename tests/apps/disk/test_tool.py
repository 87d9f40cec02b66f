"""encore inspect, verify and extract."""

import json
import os
import struct
import subprocess
import unittest

import jobs
from disk import ENCORE, SAMPLES, TALLY, DiskTest, contents, flip, replace, told

BOTH_SAMPLES = [SAMPLES / "format-1-plain", SAMPLES / "format-1-compressed"]


def encore(*words):
    return jobs.command(ENCORE, *words)


def extracted(*words):
    return subprocess.check_output([ENCORE, "extract", *map(str, words)], timeout=30)


def parts_of(image):
    """Reads an image as docs/formats.md states it."""
    magic, version, count, _, size = struct.unpack_from("<8sIIQQ", image)
    assert (magic, version, size) == (b"ENCIMAGE", 1, len(image))
    parts, name_at = {}, 32 + 24 * count
    for kind, name_bytes, offset, length in struct.iter_unpack("<IIQQ", image[32:name_at]):
        parts[kind, image[name_at : name_at + name_bytes]] = image[offset : offset + length]
        name_at += name_bytes
    return parts


class Inspect(DiskTest):
    def test_it_lists_the_stored_samples(self):
        for sample in BOTH_SAMPLES:
            listing = json.loads(encore("inspect", sample, "--json").stdout)
            epochs = [(each["epoch"], each["size"], each["resumable"], each["errors"]) for each in listing["epochs"]]
            self.assertEqual(epochs, [(3, 2, True, []), (2, 2, True, [])])
            rank = listing["epochs"][0]["ranks"][1]
            self.assertEqual(rank["regions"], [{"name": "field", "bytes": 512}])
            self.assertEqual(rank["files"], [{"name": "total", "bytes": 8}])
            self.assertEqual([kept["name"] for kept in rank["handles"]["kept"]], ["ends", "reversed"])

    def test_the_plain_form_says_the_same(self):
        done = encore("inspect", "--epoch", 2, BOTH_SAMPLES[1])
        self.assertEqual(done.returncode, 0)
        self.assertRegex(
            done.stdout, r"\Aepoch 2: 2 ranks, written \S+Z by mpirun -n 2 ./tally 6\n  rank 0: \d+ bytes, c"
        )
        for line in ("region field: 512 bytes", "file total: 8 bytes", "communicator backwards: 2 ranks", "vector"):
            self.assertEqual(done.stdout.count(line), 2, line)

    def test_names_may_be_any_bytes(self):
        for index, (name, in_json, shown) in enumerate(
            (
                (b"\xff\x1b[2J\n", [255, 27, 91, 50, 74, 10], r"$'\xff\x1b[2J\x0a'"),
                ('-é "x"'.encode(), '-é "x"', "'-é \"x\"'"),
            )
        ):
            self.dir = self.folder / str(index)
            self.assertEqual(self.run_job(ranks=1, command=(TALLY, 1, os.fsdecode(name))).status, 0)
            (epoch,) = json.loads(encore("inspect", self.dir, "--json").stdout)["epochs"]
            self.assertEqual(epoch["ranks"][0]["regions"][0]["name"], in_json)
            self.assertIn(f"    region {shown}: 512 bytes\n", encore("inspect", self.dir).stdout)
            self.assertEqual(len(extracted(self.dir, "--", os.fsdecode(name))), 512)

    def test_it_lists_what_it_can_of_a_damaged_directory(self):
        self.use_sample()
        flip(self.dir / "epoch-3" / "rank-0.data", 0)
        (self.dir / "epoch-2" / "manifest.json").unlink()
        (self.dir / "damaged-epoch-4").mkdir()
        done = encore("inspect", self.dir)
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, "(?s)rank-0.data has no readable index.*rank 1: .*manifest.json is missing")
        self.assertIn(f"set aside: {self.dir}/damaged-epoch-4", done.stdout)

    def test_it_says_when_rule_24_bars_a_resume(self):
        job = self.start_job(env={"TALLY_OWN_FILES": str(self.folder)})
        self.step(job)
        self.assertIn("so it cannot be resumed", encore("inspect", self.dir).stdout)
        job.process.terminate()
        job.process.wait(30)
        self.assertIn("so it can be resumed", encore("inspect", self.dir).stdout)


class Verify(DiskTest):
    def test_the_stored_samples_are_intact(self):
        for sample in BOTH_SAMPLES:
            done = encore("verify", sample)
            self.assertEqual((done.returncode, done.stdout), (0, "epoch 3 is intact\nepoch 2 is intact\n"))

    def test_it_names_every_bad_file_and_changes_nothing(self):
        self.use_sample()
        flip(self.dir / "epoch-3" / "rank-0.data", -1)
        (self.dir / "epoch-3" / "rank-1.data").unlink()
        replace(self.dir / "epoch-2" / "manifest.json", '"format": 1', '"format": 7')
        before = contents(self.dir)
        done = encore("verify", self.dir)
        self.assertEqual((done.returncode, contents(self.dir)), (1, before))
        self.assertRegex(done.stdout, "rank-0.data does not match.*\n.*rank-1.data is missing\n.*newer format 7")


class Extract(DiskTest):
    def test_it_gives_the_bytes_that_the_format_says(self):
        for epoch, choice in ((3, []), (2, ["--epoch", 2])):
            parts = parts_of((BOTH_SAMPLES[0] / f"epoch-{epoch}" / "rank-1.data").read_bytes())
            for sample in BOTH_SAMPLES:
                self.assertEqual(extracted(sample, "field", "--rank", 1, *choice), parts[1, b"field"])
                self.assertEqual(extracted(sample, "--file", "total", "--rank=1", *choice), parts[2, b"total"])

    def test_it_gives_what_the_program_had(self):
        job = self.run_job("--compress", ranks=1, command=(TALLY, 1), env={"TALLY_WORDS": "200000"})
        extracted(self.dir / "epoch-1", "field", "-o", self.folder / "out")
        self.assertEqual((self.folder / "out").read_bytes(), struct.pack("<16Q", *range(1, 80, 5)) * 12500)
        self.assertEqual([*struct.unpack("<Q", extracted(self.dir, "total", "--file"))], told(job.stdout, "result"))

    def test_a_mistake_gets_one_line_and_costs_no_file(self):
        self.use_sample()
        flip(self.dir / "epoch-2" / "rank-0.data", -1)
        (self.dir / "out").write_text("precious")
        (self.dir / "empty").mkdir()
        before = contents(self.dir)
        for words, status, text in (
            ("", 2, "no command"),
            ("list .", 2, "unknown command list"),
            ("inspect", 2, "inspect takes one directory"),
            ("inspect . --yaml", 2, "unknown option --yaml"),
            ("verify . --json", 2, "--json is for inspect"),
            ("extract . field --rank", 2, "--rank needs a value"),
            ("extract . field --rank -1", 2, "--rank takes a number from 0 on, not -1"),
            ("inspect nowhere", 1, "cannot open nowhere: No such file"),
            ("verify empty", 1, "empty holds no checkpoint"),
            ("verify . --epoch 9", 1, "has no epoch 9; it has 3, 2"),
            ("extract . field -o out", 1, "epoch 3 has 2 ranks; give --rank from 0 to 1"),
            ("extract . field --rank 2 -o out", 1, "give --rank from 0 to 1"),
            ("extract . total --rank 0 -o out", 1, "has no region total; it has field, --file total"),
            ("extract . field --rank 0 --epoch 2 -o out", 1, "rank-0.data does not match its checksum"),
            ("extract . field --rank 0 -o epoch-3/rank-0.data", 1, "is part of the checkpoint"),
            ("extract . field --rank 0 -o /dev/full", 1, "No space left"),
        ):
            with self.subTest(words):
                done = jobs.command(ENCORE, *words.split(), cwd=self.dir)
                self.assertEqual((done.returncode, done.stdout), (status, ""))
                self.assertRegex(done.stderr, r"\Aencore: [^\n]*\n\Z")
                self.assertIn(text, done.stderr)
        self.assertEqual(contents(self.dir), before)


if __name__ == "__main__":
    unittest.main()
