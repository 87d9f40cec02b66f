"""One job on four namespace nodes goes through each kind of loss. test_matrix.py takes them one by one."""

import unittest

from network import Network
from ordeal import HEAT, KOKKOS_HEAT, Ordeal


class Losses(unittest.TestCase):
    def test_no_bit_changes_with_a_killed_rank_a_partition_and_two_killed_nodes(self):
        with Network(4) as net:
            job = Ordeal(self, net, KOKKOS_HEAT if KOKKOS_HEAT.program.exists() else HEAT, 1)
            job.commit(2)
            job.check_traffic()

            job.set_going()
            job.partition("n1")
            job.recover()

            job.commit()
            job.kill_rank(1)
            job.await_replacements()
            job.kill_node("n3")
            job.recover()

            job.set_going()
            job.kill_node("n2")
            job.recover()
            self.assertEqual(job.ranks_on("n4"), {0, 1, 2, 3})
            job.finish()


if __name__ == "__main__":
    unittest.main()
