"""Messages, collectives and the rules of Stages that a transport can break, with libfabric between the ranks."""

import os
import random
import unittest
from unittest import mock

import jobs
from fabrics import FORCED, posing_as, seen, soak

# isort: split
import test_soak
from scenario import Fault, ScenarioTest, run


class Calls(unittest.TestCase):
    def passes(self, name, ranks, cases):
        job = jobs.mpirun("-n", ranks, jobs.program(name), f"--gtest_filter={cases}", env=FORCED, timeout=180)
        self.assertEqual(job.status, 0, job.stdout + job.stderr)
        self.assertRegex(job.stdout, r"[1-9]\d* tests passed")

    def test_messages(self):
        self.passes("p2p_test", 2, "*")

    def test_collectives(self):
        self.passes("coll_test", 3, "Overlap.*:FloatingPointSums.*")


class Rules(ScenarioTest):
    def test_rule_3_no_buffer_is_touched_after_the_first_error(self):
        for env in (FORCED, posing_as("efa")):  # which also requires that no region outlasts its memory
            self.assert_recovered(run("buffers_released", env=env), Fault([2], 2))

    def test_rule_4_no_message_of_an_older_generation_is_delivered(self):
        self.assert_recovered(run("old_messages", env=FORCED), Fault([2], 2))

    def test_rule_4_old_packets_are_dropped_even_when_they_bear_the_expected_number(self):
        job = soak("-n", 3, "--inject", "kill:rank=2,epoch=12", env=posing_as("psm3", CHECKER_MISCHIEF="replay"))
        self.assertEqual((job.status, job.stdout), (0, soak("-n", 3).stdout), job.stderr)
        self.assertEqual([fault["restarted"] for fault in job.report["faults"]], [[2]])
        self.assertGreater(seen(job, "copies"), 20)

    def test_rule_8_the_bits_stay_when_ranks_move_in_with_others(self):
        """Peers that were remote become local, and one that was a neighbour goes elsewhere."""
        hosts = ["-n", 6, "--host", "127.0.0.2:2,127.0.0.3:2,127.0.0.4:2"]
        faults = ["node:host=127.0.0.3,epoch=19", "kill:rank=2,epoch=30", "node:host=127.0.0.4,epoch=42"]
        size = {"steps": 60, "largest_power": 18, "env": {"ENCORE_TRANSPORT": "auto"}}
        job = soak(*hosts, *(word for fault in faults for word in ("--inject", fault)), **size)
        self.assertEqual((job.status, job.stdout), (0, soak("-n", 6, **size).stdout), job.stderr)
        self.assertEqual(job.report["lost_hosts"], ["127.0.0.3", "127.0.0.4"])
        self.assertEqual(len(job.report["faults"]), 3)

    def test_rule_8_the_bits_stay_through_kills_at_random_instants(self):
        kills = int(os.environ.get("ENCORE_TEST_KILLS", "400")) // 10
        choices = random.Random(test_soak.SEED)
        with mock.patch.dict(os.environ, FORCED), test_soak.Soak(4, largest_power=20) as job:
            job.advance(test_soak.COMMITTED)
            while job.kills < kills:
                test_soak.strike(job, choices)
                job.advance(test_soak.COMMITTED, 2)
            job.board[test_soak.LAST_STEP] = 0
            result = job.finish()
            self.assertNotIn("lost touch", (job.folder / "stderr").read_text())
        with test_soak.Soak(4, largest_power=20, last_step=result[0]) as calm:
            self.assertEqual(calm.finish(), result, f"seed {test_soak.SEED}")


if __name__ == "__main__":
    unittest.main()
