"""Each example ends with the bits of one calm node, through each real fault on four nodes. ENCORE_TEST_SEED sets the
choices; timing is not replayed."""

import dataclasses
import os
import unittest

from network import Network
from ordeal import HEAT, KOKKOS_HEAT, LENNARD_JONES, Ordeal

SEED = int(os.environ.get("ENCORE_TEST_SEED", "1"))


class OnFourNodes:
    def start(self, *options, nodes=4, prepare=lambda net: None, **more):
        if not self.EXAMPLE.program.exists():
            self.skipTest(f"{self.EXAMPLE.name} is not built")
        self.net = self.enterContext(Network(nodes))
        prepare(self.net)
        job = Ordeal(self, self.net, self.EXAMPLE, 2, *options, seed=f"{SEED} {self.id()}", **more)
        job.commit()
        return job

    def strike(self, job, fault, victim):
        job.set_going()
        fault(victim)
        job.recover()

    def lose_a_rank_and_a_node(self, job):
        self.strike(job, job.kill_rank, 0)
        self.strike(job, job.kill_node, "n2")
        job.finish()

    def test_messages_cross_the_network_and_do_not_pass_through_mpirun(self):
        job = self.start("--redundancy", "none")
        job.commit(self.EXAMPLE.epochs - 2)
        job.check_traffic(with_images=False)
        self.assertLess(self.net.traffic("head")[0], min(self.net.traffic(host)[1] for host in job.hosts))
        job.finish()

    def test_killed_processes(self):
        job = self.start()
        for rank in (0, *job.choices.choices(range(job.ranks - 1), k=4)):
            self.strike(job, job.kill_rank, rank)
        job.finish()

    def test_a_killed_node_is_replaced_by_a_spare(self):
        job = self.start(nodes=5, spares=["n5"])
        self.strike(job, job.kill_node, "n1")
        self.assertEqual(job.ranks_on("n5"), {0, 1})
        job.finish()

    def test_a_node_that_is_powered_off(self):
        job = self.start()
        self.strike(job, job.power_off, "n2")
        self.assertIn("lost node n2: it has been silent for 3 s", job.finish().stderr)

    def test_two_nodes_in_a_row(self):
        job = self.start()
        self.strike(job, job.kill_node, "n3")
        self.strike(job, job.power_off, job.process_of(4).host)
        job.finish()

    def test_two_nodes_at_once_with_two_parities(self):
        job = self.start("--redundancy", "rs:2")
        job.power_off("n1")
        job.power_off("n3")
        job.await_replacements()
        job.recover()
        job.finish()

    def test_a_node_is_lost_during_the_recovery_from_another(self):
        job = self.start()
        job.kill_node("n1")
        job.await_replacements()
        job.kill_node(job.process_of(0).host)
        job.recover()
        job.finish()

    def test_a_node_that_is_cut_off_kills_its_ranks_before_their_replacements_start(self):
        job = self.start()
        self.strike(job, job.partition, "n1")
        job.finish()

    def test_one_packet_in_a_hundred_is_lost(self):
        self.lose_a_rank_and_a_node(self.start(prepare=Network.lose_packets))
        self.assertGreater(self.net.packets_lost(), 0)

    def test_five_milliseconds_of_jitter(self):
        job = self.start(prepare=Network.add_jitter)
        self.assertEqual({self.net.bridges[host] for host in job.hosts}, {f"slow-{host}" for host in job.hosts})
        self.lose_a_rank_and_a_node(job)


class Heat(OnFourNodes, unittest.TestCase):
    EXAMPLE = HEAT


class KokkosHeat(OnFourNodes, unittest.TestCase):
    EXAMPLE = KOKKOS_HEAT


class LennardJones(OnFourNodes, unittest.TestCase):
    EXAMPLE = LENNARD_JONES


class SixtyFourNodes(unittest.TestCase):
    def test_they_start_run_and_recover(self):
        example = dataclasses.replace(KOKKOS_HEAT if KOKKOS_HEAT.program.exists() else HEAT, interval=5, epochs=10)
        with Network(64) as net:
            # All share this machine's cores, and a node must not be taken for lost while it waits for one.
            job = Ordeal(self, net, example, 1, "--node-timeout", 20, seed=SEED)
            self.assertEqual({process.host for process in job.processes()}, set(net.nodes))
            for fault, victim in ((job.kill_rank, 40), (job.kill_node, "n1"), (job.power_off, "n30")):
                job.set_going()  # n1 has started sixteen other agents, and passes on their votes
                fault(victim)
                job.recover()
            print("recoveries in ms:", [fault["recovery_ms"] for fault in job.finish().report["faults"]])


if __name__ == "__main__":
    unittest.main()
