"""Compares our headers with MPICH's: every constant, every prototype, and the layout of the types."""

import re
import tempfile
import unittest
from pathlib import Path

import jobs

THEIRS = jobs.BUILD / "mpich" / "include"  # which `scripts/test --soak` fetches
# These are no numbers, or are our own.
NOT_COMPARED = re.compile(r"MPI_INCLUDED|MPI_(\w+_)?DUP_FN|MPIX_.*")
TYPES = "Aint Count Offset Comm Datatype Errhandler Group Info Message Op Request Session Status T_cvar_handle"


@unittest.skipUnless(THEIRS.exists(), "MPICH's headers are not there")
class MpichInterface(unittest.TestCase):
    ours = jobs.BUILD / "include" / "mpi.h"
    theirs = THEIRS / "mpi.h"

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def compile(self, header, code, *options):
        (self.folder / "check.c").write_text(f'#include <stddef.h>\n#include <stdio.h>\n#include "{header}"\n{code}')
        done = jobs.command("cc", "-w", f"-I{header.parent}", "check.c", *options, cwd=self.folder)
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_constants_and_layouts_are_the_same(self):
        names = re.findall(r"^#define (MPI\w+)|^  (MPI_T_\w+) =", self.ours.read_text(), re.MULTILINE)
        values = [name for name in map("".join, names) if not NOT_COMPARED.fullmatch(name)]
        self.assertGreater(len(values), 300)
        values += [f"sizeof(MPI_{name})" for name in TYPES.split()]
        values += [f"offsetof(MPI_Status, MPI_{field})" for field in ("SOURCE", "TAG", "ERROR")]
        lines = "".join(f'printf("{value} %lld\\n", (long long)({value}));\n' for value in values)
        outputs = []
        for header in (self.ours, self.theirs):
            self.compile(header, f"int main(void) {{\n{lines}}}\n", "-o", "check")
            outputs.append(set(jobs.command(self.folder / "check").stdout.splitlines()))
        self.assertEqual(*outputs)

    def test_prototypes_do_not_conflict(self):
        prototypes = re.findall(r"^\w+ PMPI_\w+\(.*;$", self.ours.read_text(), re.MULTILINE)
        self.assertGreater(len(prototypes), 400)
        self.compile(
            self.theirs, "\n".join(re.sub(r"(PMPI_\w+)", r"(\1)", line) for line in prototypes), "-fsyntax-only"
        )


class StandardInterface(MpichInterface):
    ours = jobs.BUILD / "include" / "mpi_abi" / "mpi.h"
    theirs = THEIRS / "mpi_abi.h"


if __name__ == "__main__":
    unittest.main()
