"""Encore keeps the rules of the providers that need special hardware, and the checker would notice if it did not."""

import re
import unittest

import jobs
from fabrics import CHECKER, REAL, TRAFFIC, posing_as, seen, soak

KILLS = ["--inject", "kill:rank=1,call=MPI_Sendrecv,count=23", "--inject", "kill:rank=0,epoch=24"]

MISTAKES = {
    "rma": "only messages are asked for",
    "prefix": "FI_MSG_PREFIX",
    "no_context": "FI_CONTEXT: an operation has a context",
    "short_context": "FI_CONTEXT: operations under way share no context",
    "context_touched": "FI_CONTEXT: a context is untouched",
    "buffer_touched": "a send's buffer is untouched",
    "unregistered": "FI_MR_LOCAL: a buffer has the descriptor",
    "other_region": "FI_MR_LOCAL: a buffer lies within",
    "wrong_access": "FI_MR_LOCAL: a region allows",
    "unbound": "FI_MR_ENDPOINT: a region is bound before",
    "not_enabled": "FI_MR_ENDPOINT: a region is bound to the endpoint and enabled",
    "unmapped": "FI_MR_ALLOCATED",
    "unmapped_early": "FI_MR_ALLOCATED",
    "same_key": "without FI_MR_PROV_KEY",
    "offset": "FI_MR_VIRT_ADDR",
    "region_closed_early": "a region outlasts its operations",
    "domain_closed_early": "a domain is closed after",
    "queue_read_late": "a queue is not read",
    "long_tag": "a tag is within",
    "long_message": "a message is within",
}


class Checker(unittest.TestCase):
    def test_each_mistake_is_caught_and_named(self):
        unoffered = ["mode_not_offered", "mr_mode_not_offered"]
        done = jobs.command(jobs.program("fabric_misuse"), CHECKER, "none", *MISTAKES, *unoffered, env=REAL)
        self.assertTrue(done.stderr.startswith("none: 0\n"), done.stderr)
        for mistake, rule in MISTAKES.items():
            self.assertRegex(done.stderr, f"\nchecker: violation: {re.escape(rule)}.*\n{mistake}: 97\n")
        for mistake in unoffered:
            self.assertRegex(done.stderr, f"\nfailed: .*fi_getinfo.*\n{mistake}: 1\n")


class Providers(unittest.TestCase):
    def test_a_job_recovers_under_the_rules_of_each(self):
        expected = soak("-n", 3).stdout
        for provider, registers, goes_directly in (
            ("verbs", True, True),
            ("efa", True, True),
            ("psm3", False, True),
            ("cxi", False, True),
            ("strict", True, True),  # every bit at once, and room for two sends
            ("small", True, False),  # short messages and one endpoint
        ):
            with self.subTest(provider):
                job = soak("-n", 3, *KILLS, env=posing_as(provider))
                self.assertEqual((job.status, job.stdout), (0, expected), job.stderr)
                self.assertNotIn("violation", job.stderr)
                self.assertEqual([fault["restarted"] for fault in job.report["faults"]], [[1], [0]])
                self.assertGreater(seen(job, "packets"), 100)
                self.assertEqual((seen(job, "regions") > 0, seen(job, "tagged") > 0), (registers, goes_directly))
                if provider == "strict":
                    self.assertGreater(seen(job, "refusals"), 0)

    def test_one_that_needs_a_prefix_is_refused(self):
        job = jobs.mpirun("-n", 2, TRAFFIC, "sizes", env=posing_as("prefixed"))
        self.assertNotEqual(job.status, 0)
        self.assertIn("has no provider 'prefixed'", job.stderr)


if __name__ == "__main__":
    unittest.main()
