"""The suite with no program."""

import shutil
import unittest

import jobs
from suites import SuiteTest


class Examples(SuiteTest):
    @unittest.skipIf(jobs.SANITIZE, "some 130 jobs start too slowly under a sanitizer")
    def test_every_example_passes(self):
        suite = self.suite("-n", 2)
        self.assert_passed(suite)
        built = {path.name for path in (jobs.BUILD / "examples").iterdir()}
        self.assertEqual({program["name"] for program in suite.results["programs"]}, built)
        self.assertEqual({program["ranks"] for program in suite.results["programs"]}, {2})

    def test_examples_are_found_beside_mpirun_and_the_missing_ones_are_named(self):
        (self.folder / "bin").mkdir()
        mpirun = shutil.copy(jobs.MPIRUN, self.folder / "bin")
        suite = self.suite(mpirun=mpirun)
        self.assertEqual(suite.status, 1)
        self.assertIn("there are no examples in", suite.stderr)

        (self.folder / "examples").mkdir()
        (self.folder / "examples/heat").symlink_to(shutil.which("false"))
        suite = self.suite(mpirun=mpirun)
        self.assert_untestable(suite, "mpirun -n 4 .*/examples/heat")
        self.assertIn("The example lennard_jones is not built", suite.stdout)


if __name__ == "__main__":
    unittest.main()
