"""Collectives on network namespaces: what crosses the network, by the interfaces' counters, and where ranks are."""

import unittest

import jobs
from network import WITH_HOST_NAMES, Network

LONG = 4 << 20
TWO_LEVELS = {"ENCORE_TRANSPORT": "auto"}
# Each rank then counts as a node, so the same algorithms run with no regard for the real ones.
FLAT = {"ENCORE_TRANSPORT": "ofi"}
IN_BLOCKS = ["--host", "n1:4,n2:4"]
IN_TURN = [*IN_BLOCKS, "--map-by", "node"]


class Traffic(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.net = cls.enterClassContext(Network(2))

    def crossings(self, layout, call, env, size=LONG):
        """How often the data has crossed, both ways together, with all headers and the launch."""
        times = LONG // size
        before = sum(self.net.traffic("n2"))
        job = self.net.mpirun(*WITH_HOST_NAMES, *layout, jobs.program("one_call"), call, size, times, env=env)
        self.assertEqual(job.status, 0, job.stderr)
        crossings = (sum(self.net.traffic("n2")) - before) / (size * times)
        print(f"{call} of {size} bytes, {' '.join(layout)}, {env}: {crossings:.2f} crossings")
        return crossings

    def assert_crosses(self, times, layout, call, size=LONG, *, flat):
        crossings = self.crossings(layout, call, TWO_LEVELS, size)
        self.assertGreaterEqual(crossings, times)
        self.assertLess(crossings, 1.1 * times)
        self.assertGreaterEqual(self.crossings(layout, call, FLAT, size), flat)

    def test_a_broadcast_crosses_once(self):
        self.assert_crosses(1, IN_TURN, "bcast", flat=4)

    def test_each_block_of_an_allgather_crosses_once(self):
        self.assert_crosses(1, IN_BLOCKS, "allgather", flat=4)

    def test_each_share_of_a_reduce_scatter_crosses_once(self):
        self.assert_crosses(1, IN_BLOCKS, "shares", flat=4)

    def test_a_sum_of_integers_crosses_twice_on_any_layout(self):
        self.assert_crosses(2, IN_TURN, "integers", flat=8)

    def test_a_sum_of_reals_crosses_twice_between_aligned_blocks(self):
        self.assert_crosses(2, IN_BLOCKS, "reals", 16 << 10, flat=8)
        self.assert_crosses(2, IN_BLOCKS, "reals", flat=2)

    def test_half_of_each_operand_crosses_if_no_two_neighbours_share_a_node(self):
        self.assert_crosses(8 / 2 + 1, IN_TURN, "reals", flat=8)

    def test_the_processor_name_is_that_of_a_rank_s_present_host(self):
        layout = ["--host", "n1:2,n2", "--inject", "node:host=n2,epoch=2"]
        job = self.net.mpirun(*WITH_HOST_NAMES, *layout, jobs.program("sums"), "launch")
        self.assertEqual((job.status, job.report["lost_hosts"]), (0, ["n2"]), job.stderr)
        self.assertEqual([line.split()[1:] for line in job.stdout.splitlines()], [["2", "n1"]] * 2 + [["1", "n1"]])


if __name__ == "__main__":
    unittest.main()
