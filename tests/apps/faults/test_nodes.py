"""--inject node: and partition:, with loopback addresses as nodes."""

import unittest

from chatter import ChatterTest

A, B, C = "127.0.0.2", "127.0.0.3", "127.0.0.4"
TWO_NODES = ("--host", f"{A},{B}:2")


def losses(job):
    return [(fault.get("hosts"), fault["ranks"], fault["epoch"]) for fault in job.report["faults"]]


def fired(job):
    return [injection["fired"] for injection in job.report["trace"]["injections"]]


class Nodes(ChatterTest):
    def test_ranks_that_start_on_a_struck_node_are_victims_too(self):
        faults = (f"node:host={B},epoch=2", f"node:host={C},point=respawn.started")
        job = self.survive(*faults, options=(*TWO_NODES, "--spare-hosts", C, "--max-restarts", 0))
        self.assertEqual(losses(job), [([B, C], [1, 2], 2)])
        self.assertEqual((job.report["faults"][0]["deaths"], job.report["trace"]["unprovoked_deaths"]), (4, []))

    def test_a_random_victim_is_never_the_last_node(self):
        job = self.survive("node:host=random,epoch=2,seed=1", "node:host=random,epoch=4,seed=1", options=TWO_NODES)
        self.assertEqual((len(job.report["lost_hosts"]), fired(job)), (1, [1, 0]))

    def test_a_node_outlives_a_short_partition_and_is_lost_in_a_long_one(self):
        faults = (f"partition:host={A},epoch=1,for=50ms", f"partition:host={B},epoch=3")
        job = self.survive(*faults, options=(*TWO_NODES, "--node-timeout", 2))
        self.assertEqual((losses(job), fired(job)), ([([B], [1, 2], 3)], [1, 1]))
        self.assertIn(f"lost node {B}: it has been silent for 2 s", job.stderr)


if __name__ == "__main__":
    unittest.main()
