"""Every collective, in every variant of coll_test, on many layouts and on both sides of each threshold."""

import unittest

import jobs
from test_nodes import hosts

LAYOUTS = [
    hosts(3, 3),
    hosts(1, 4),
    hosts(2, 3, 2),
    (*hosts(3, 2, 2), "--map-by", "node"),
    hosts(2, 2, 2, 2),
    hosts(1, 2, 1, 1, 1),
]


class Layouts(unittest.TestCase):
    def assert_passes(self, layout, *flags, env=None):
        with self.subTest(layout=layout, flags=flags):
            job = jobs.mpirun(*layout, jobs.program("coll_test"), *flags, env=env, timeout=600)
            self.assertEqual(job.status, 0, job.stderr)
            self.assertRegex(job.stdout, r"^[1-9]\d* tests passed")

    def test_the_usual_sizes(self):
        for layout in [*LAYOUTS, hosts(18, 1), hosts(*[1] * 9, 2, 1)]:
            self.assert_passes(layout)
        self.assert_passes(hosts(2, 3), "--thread-multiple")

    def test_both_sides_of_each_threshold(self):
        for layout in LAYOUTS:
            self.assert_passes(layout, "--gtest_filter=*/blocking", env={"ENCORE_TEST_THRESHOLDS": "1"})


if __name__ == "__main__":
    unittest.main()
