"""What capture cannot see, all shapes of views, and life beside a Kokkos tool."""

import unittest

import jobs
from kokkos_jobs import BridgeTest


class Bindings(BridgeTest):
    def test_also_adds_scalars_vectors_unmanaged_views_members_and_maps(self):
        self.assertEqual(self.assert_survives("additions").warnings(), [])

    def test_bound_views_come_back_with_their_saved_extents(self):
        self.assert_survives("growing")

    def test_bound_views_that_come_and_go_may_be_captured_too(self):
        self.assert_survives("growing", "also captured")

    def test_bound_views_need_no_region(self):
        self.assert_survives("growing", "without regions")

    def test_one_commit_holds_captured_and_bound_views_plain_regions_and_handles(self):
        self.assertEqual(self.assert_survives("mixed").notes("saved", 0), ["kokkos/u 64"])

    def test_what_a_restore_would_get_wrong_is_refused(self):
        self.assert_refused("bound to copies of one view", "misbound", "twins")
        causes = {
            "type": "saved with 8 elements of 8 bytes, and now has 16 elements of 4 bytes",
            "unmanaged": "saved with 3 elements of 8 bytes, and now has 4",
            "forgotten": '"first" was saved, and is not bound now',
        }
        for variant, cause in causes.items():
            self.assert_refused(cause, "misbound", variant, ["1:2"])

    def test_every_layout_rank_and_memory_space(self):
        results = [self.assert_survives("shapes", way).results() for way in ("captured", "bound", "reallocated")]
        self.assertEqual(results[1:], results[:2])


class Tools(BridgeTest):
    LIBRARY = str(jobs.program("libkokkos_tool.so"))
    LOADED = {"KOKKOS_PROFILE_LIBRARY": LIBRARY, "KOKKOS_TOOLS_LIBS": LIBRARY}  # before and since Kokkos 3.7

    def test_views_are_found_under_a_tool_which_still_hears_of_them(self):
        heard = self.assert_survives("one_after_another", env=self.LOADED).notes("allocated")
        self.assertEqual((heard.count("u"), heard.count("v")), (2, 2))

    def test_what_needs_all_allocations_asks_for_watch_allocations(self):
        calm = self.assert_survives("occasional", env=self.LOADED)
        self.assertIn("call encore::kokkos::watch_allocations", calm.warnings()[-1])
        self.assertEqual(self.assert_survives("occasional", "watching", env=self.LOADED).job.report["epoch"], 7)


if __name__ == "__main__":
    unittest.main()
