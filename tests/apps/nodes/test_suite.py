"""mpirun --fault-suite takes the examples through all its scenarios, on four namespace nodes."""

import json
import unittest

import jobs
from network import WITH_HOST_NAMES, Network


class FaultSuite(unittest.TestCase):
    def test_the_examples_pass_and_lose_their_nodes(self):
        with Network(4) as net:
            options = (*WITH_HOST_NAMES, "--host", "n1:2,n2,n3:2,n4", "--timeout", 60, "--results", "results")
            done = net.run(jobs.MPIRUN, "--fault-suite", *options, timeout=3000)
            self.assertEqual(done.status, 0, done.stdout + done.stderr)
            programs = json.loads((net.folder / "results/results.json").read_text())["programs"]
        for program in programs:
            of_nodes = [each for each in program["scenarios"] if each["group"] == "nodes"]
            self.assertGreaterEqual(len(of_nodes), 8)
            for scenario in of_nodes:
                self.assertEqual(scenario["verdict"], "passed", scenario)
                self.assertTrue(any("hosts" in fault for fault in scenario["faults"]), scenario)
        print(done.stdout.splitlines()[-2])


if __name__ == "__main__":
    unittest.main()
