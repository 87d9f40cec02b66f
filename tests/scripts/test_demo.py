"""The demo, on a prefix of its own in which a script stands for the solver and makes the plate small."""

import os
import pty
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
import zlib
from pathlib import Path

import jobs

DEMO = jobs.SOURCE / "scripts" / "lib" / "demo.py"


class Demo:
    def setUp(self):
        self.prefix = Path(tempfile.mkdtemp(prefix="demo's prefix "))
        self.addCleanup(shutil.rmtree, self.prefix)
        (self.prefix / "bin").symlink_to(jobs.BUILD / "bin")
        (self.prefix / "examples").mkdir()
        self.env = {"HEAT": str(jobs.BUILD / "examples" / self.SOLVER)}

    def command(self, script='exec "$HEAT" --cells 16 "$@"'):
        solver = self.prefix / "examples" / self.SOLVER
        solver.write_text(f"#!/bin/sh\n{script}\n")
        solver.chmod(0o755)
        return [sys.executable, "-B", DEMO, self.prefix]

    def demo(self, *script):
        return jobs.command(*self.command(*script), env=self.env)

    def succeed(self):
        done = self.demo()
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertRegex(done.stdout, r"\n +2 +9 +2 +0, 1, 3 +5 +\d+\.\d ms\n")
        self.assertIn("The checksums are equal", done.stdout)
        return done.stdout


class WithoutKokkos(Demo, unittest.TestCase):
    SOLVER = "heat"

    def test_it_says_so_and_shows_equal_checksums_and_each_recovery(self):
        self.assertIn("Kokkos was not found", self.succeed())

    def test_it_fails_if_the_checksums_differ(self):
        done = self.demo('"$HEAT" --cells 16 "$@" && if [ "$ENCORE_RANK" = 0 ]; then echo "checksum $$"; fi')
        self.assertEqual((done.returncode, done.stderr), (1, "demo: FAILED: the checksums differ\n"))

    def test_it_fails_if_no_fault_happened(self):
        done = self.demo('exec "$HEAT" --cells 16 --steps 1 "$@"')
        self.assertEqual((done.returncode, done.stderr), (1, "demo: FAILED: no fault happened\n"))


def png_chunks(data):
    """By kind. Each must have its right checksum."""
    chunks = {}
    while data:
        (size,) = struct.unpack_from(">I", data)
        assert struct.unpack_from(">I", data, 8 + size) == (zlib.crc32(data[4 : 8 + size]),)
        chunks[data[4:8]], data = data[8 : 8 + size], data[12 + size :]
    return chunks


@unittest.skipUnless((jobs.BUILD / "examples" / "kokkos_heat").exists(), "this build has no Kokkos examples")
class WithKokkos(Demo, unittest.TestCase):
    SOLVER = "kokkos_heat"

    def test_it_also_draws_the_plate_in_plain_characters_and_as_a_png(self):
        output = self.succeed()
        self.assertRegex(output, r"(\n[ .:=+*#%@-]{20,}){10}")
        self.assertNotIn("\033", output)
        self.assertIn(str(self.prefix / "heat.png"), output)

        jobs.mpirun(self.env["HEAT"], "--cells", 16, "--picture", self.prefix / "expected")
        rgb = (self.prefix / "expected").read_bytes()[-3 * 16 * 16 :]
        png = (self.prefix / "heat.png").read_bytes()
        self.assertEqual(png[:8], b"\x89PNG\r\n\x1a\n")
        chunks = png_chunks(png[8:])
        self.assertEqual(list(chunks), [b"IHDR", b"IDAT", b"IEND"])
        self.assertEqual(struct.unpack(">II", chunks[b"IHDR"][:8]), (16, 16))
        self.assertEqual(
            zlib.decompress(chunks[b"IDAT"]), b"".join(b"\0" + rgb[at : at + 48] for at in range(0, 768, 48))
        )

    def test_a_terminal_gets_colours(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        env = os.environ | self.env | {"TERM": "xterm", "NO_COLOR": "", "PYTHONUTF8": "1"}
        shown = b""
        with subprocess.Popen(self.command(), stdout=theirs, env=env) as demo:
            os.close(theirs)
            while b"checksums are equal" not in shown:
                shown += os.read(ours, 1 << 16)  # fails if the demo ends first
        self.assertEqual(demo.returncode, 0)
        self.assertGreater(shown.decode().count("m▀"), 500)


class Script(unittest.TestCase):
    def test_it_asks_for_kokkos_and_goes_on_if_that_cannot_be_installed(self):
        with tempfile.TemporaryDirectory() as folder:
            scripts = Path(folder) / "scripts"
            (scripts / "lib").mkdir(parents=True)
            shutil.copy(jobs.SOURCE / "scripts" / "demo", scripts)
            (scripts / "lib" / "packages.sh").write_text('need_packages() { echo "need $*"; exit 1; }')
            (scripts / "lib" / "demo.py").write_text("print('ran')")
            (scripts / "build").symlink_to(shutil.which("true"))
            for root, output in (("", "need libtrilinos-kokkos-dev\nran\n"), ("/some/kokkos", "ran\n")):
                done = jobs.command(scripts / "demo", env={"Kokkos_ROOT": root})
                self.assertEqual((done.returncode, done.stdout), (0, output))


if __name__ == "__main__":
    unittest.main()
