"""The layer check, and how the scripts get their packages."""

import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import jobs

LIB = jobs.SOURCE / "scripts" / "lib"


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path


class Layers(InFolder):
    def complaints(self, source, header):
        for existing in ("support/a.hpp", "runtime/a.hpp", "mpi/p2p/a.hpp", "stages/a.hpp", "apps/bench/a.h"):
            self.write(existing, "")
        path = self.write(source, f"// a comment\n#  include {header}\n")
        done = jobs.command(sys.executable, LIB / "layers.py", self.folder)
        path.unlink()
        self.assertEqual(done.returncode != 0, done.stderr != "")
        return done.stderr

    def test_a_layer_may_use_itself_the_system_and_those_above_it(self):
        for source, header in (
            ("support/b.cpp", "<sys/mman.h>"),
            ("mpi/p2p/b.cpp", '"mpi/p2p/a.hpp"'),
            ("mpi/coll/b.cpp", '"mpi/p2p/a.hpp"'),
            ("serialize/b.cpp", "<nlohmann/json.hpp>"),
            ("apps/mpirun/b.cpp", '"runtime/a.hpp"'),
            ("apps/bench/b.c", "<mpi.h>"),
            ("apps/bench/b.c", '"a.h"'),
            ("tests/b.cpp", '"stages/a.hpp"'),
        ):
            self.assertEqual(self.complaints(source, header), "")

    def test_any_other_include_is_reported_with_its_line(self):
        for source, header, complaint in (
            ("support/b.hpp", '"runtime/a.hpp"', "support may not use runtime"),
            ("support/b.hpp", '"../runtime/a.hpp"', "support may not use runtime"),
            ("mpi/objects/b.cpp", '"mpi/p2p/a.hpp"', "mpi/objects may not use mpi/p2p"),
            ("mpi/comm/b.cpp", "<runtime/a.hpp>", "mpi/comm may not use runtime"),
            ("mpi/comm/b.cpp", "<nlohmann/json_fwd.hpp>", "mpi/comm may not use nlohmann/json"),
            ("mpi/comm/b.cpp", "<mpi.h>", "mpi/comm may not use include"),
            ("runtime/b.cpp", '"mpi/p2p/a.hpp"', "runtime may not use mpi/p2p"),
            ("apps/mpirun/b.cpp", "<mpi.h>", "apps/mpirun may not use include"),
            ("apps/examples/b.c", '"support/a.hpp"', "apps/examples may not use support"),
            ("include/encore/b.hpp", '"stages/a.hpp"', "include may not use stages"),
        ):
            self.assertIn(f"{source}:2: {complaint}", self.complaints(source, header))

    def test_a_new_folder_must_be_given_its_place(self):
        self.assertIn("mpi/new/b.cpp: is in no layer", self.complaints("mpi/new/b.cpp", "<vector>"))


class Packages(InFolder):
    """Only stand-ins are on PATH, so nothing is really installed."""

    DEBIAN = {
        "dpkg-query": "case $4 in present*) echo installed ;; removed) echo not-installed ;; *) exit 1 ;; esac",
        "apt-get": 'echo "ran apt-get $*"',
        "env": 'shift; "$@"',
    }

    def need(self, packages, tools, function="need_packages"):
        for name, script in tools.items():
            self.write(name, f"#!/bin/sh\n{script}\n").chmod(0o755)
        script = f'set -euo pipefail; source "$1"; policy_rc=policy; {function} {packages}'
        bash = shutil.which("bash")
        return jobs.command(bash, "-c", script, "build", LIB / "packages.sh", env={"PATH": str(self.folder)})

    def test_nothing_runs_if_all_are_there(self):
        done = self.need("present1 present2", self.DEBIAN)
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "", ""))

    def test_root_updates_and_then_installs_only_what_is_missing(self):
        done = self.need("present removed unknown", self.DEBIAN | {"id": "echo 0"})
        self.assertRegex(done.stdout, r"ran apt-get update.*\nran apt-get install [-a-z ]*recommends removed unknown\n")

    def test_another_user_goes_through_sudo(self):
        done = self.need("unknown", self.DEBIAN | {"id": "echo 1000", "sudo": 'printf "sudo "; "$@"'})
        self.assertRegex(done.stdout, "sudo ran apt-get update.*\nsudo ran apt-get install")

    def test_without_sudo_the_command_for_root_is_given(self):
        done = self.need("present unknown", self.DEBIAN | {"id": "echo 1000"})
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stderr, "^build: .*no sudo.*apt-get install unknown\n$")

    def test_daemons_are_installed_only_where_that_does_not_start_them(self):
        for policy, installs in (({}, False), ({"policy": "exit 0"}, False), ({"policy": "exit 101"}, True)):
            done = self.need("present unknown", self.DEBIAN | {"id": "echo 0"} | policy, "need_daemon_packages")
            self.assertEqual((done.returncode, "apt-get install" in done.stdout), (0, installs))
            self.assertEqual("some tests need unknown;" in done.stderr, not installs)

    def test_other_systems_are_told_the_names(self):
        done = self.need("first second", {})
        self.assertEqual(done.returncode, 0)
        self.assertIn("Debian packages: first second", done.stderr)


if __name__ == "__main__":
    unittest.main()
