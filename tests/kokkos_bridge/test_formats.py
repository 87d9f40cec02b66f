"""The bridge's stored forms: format_1/ holds the regions of one commit, as the first release wrote them."""

import shutil
import tempfile
import unittest
from pathlib import Path

from kokkos_jobs import BridgeTest

SAMPLE = Path(__file__).parent / "format_1"


class Formats(BridgeTest):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def assert_altered_is_refused(self, cause, file, alter):
        shutil.copytree(SAMPLE, self.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        (self.folder / file).write_bytes(alter((SAMPLE / file).read_bytes()))
        self.assert_refused(cause, "sample", "read", ranks=1, folder=self.folder)

    def test_the_sample_is_restored(self):
        outcome = self.succeed("sample", "read", ranks=1, folder=SAMPLE)
        self.assertEqual(outcome.notes("ran"), [])
        self.assertEqual(outcome.notes("value"), ["20", "200", "10", "14", "6", "42"])

    def test_a_commit_still_writes_format_1(self):
        self.succeed("sample", "write", ranks=1, folder=self.folder)
        written, stored = ({file.name: file.read_bytes() for file in f.iterdir()} for f in (self.folder, SAMPLE))
        self.assertEqual(written, stored)

    def test_a_newer_format_is_refused(self):
        self.assert_altered_is_refused("has format 2", "record", lambda old: old.replace(b"kokkos 1", b"kokkos 2"))
        self.assert_altered_is_refused('"grid" is not an array in format 1', "grid", lambda old: b"\2" + old[1:])

    def test_damage_is_refused(self):
        for length in (0, 20, 70, -2):
            self.assert_altered_is_refused("is damaged", "record", lambda old, length=length: old[:length])
        self.assert_altered_is_refused("not an array", "also", lambda old: old[:-1])
        self.assert_altered_is_refused("has 16 bytes, and was saved with 15", "u", lambda old: old[:-1])


if __name__ == "__main__":
    unittest.main()
