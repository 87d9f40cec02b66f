"""Programs as people write them at first recover to the same bits, or are told what is wrong."""

import unittest

from kokkos_jobs import BridgeTest


class Habits(BridgeTest):
    def test_a_swapped_pair_recovers_however_its_loops_and_regions_are_cut(self):
        for variant in ("halo", "late halo", "swap first", "phases", "loops", "aliased loops"):
            self.assertEqual(self.assert_recovers_from_each_epoch("stencils", variant).warnings(), [])

    def test_either_half_of_a_swapped_pair_may_be_called_transient(self):
        for variant, halves in {"u": 1, "next": 2, "next by reference": 2}.items():
            self.assertEqual(len(self.assert_recovers_from_each_epoch("hot_spot", variant).notes("saved", 0)), halves)

    def test_also_takes_an_object_while_only_its_views_change(self):
        self.assert_recovers_from_each_epoch("objects")
        for variant in ("scalar", "item", "growth"):
            outcome = self.assert_refused("changed in a member that is no view", "objects", variant)
            self.assertEqual(outcome.job.report["epoch"], 0)

    def test_the_starts_of_both_loops_may_be_asked_for_first_and_a_large_value_outlasts_its_loop(self):
        self.assert_recovers_from_each_epoch("two_loops")
        self.assert_refused('may be "one" or "run"', "two_loops", "unnamed")

    def test_a_plain_checkpoint_before_the_first_region_loses_nothing(self):
        for variant in ("setup", "restored setup", "late setup"):
            calm = self.succeed("two_loops", variant)
            for kills in (["1:3"], ["1:5"], ["1:2", "0:5"]):
                outcome = self.succeed("two_loops", variant, kills)
                self.assertEqual((outcome.results(), len(outcome.epochs_returned_to())), (calm.results(), len(kills)))
            self.assert_recovers_from([4, 5], calm, "two_loops", variant)  # 5 is the plain one of the second life

    def test_a_number_from_views_that_were_not_restored_yet_brings_a_warning(self):
        for variant in ("derived", "zero"):
            (warning,) = self.succeed("two_loops", variant, ["1:6"]).warnings()
            self.assertIn('region "run" captures the number', warning)

    def test_a_saved_region_that_is_protected_too_late_is_refused(self):
        self.assert_refused("'late' was saved, and is not protected", "two_loops", "late protect", ["1:6"])

    def test_a_load_function_that_leaves_its_stream_failed_fails_the_restore(self):
        self.assert_refused("'text': its load function left the stream failed", "two_loops", "stream", ["1:3"])

    def test_a_captured_unmanaged_view_is_refused_unless_its_memory_is_accounted_for(self):
        for variant in ("alone", "uncounted"):
            self.assertEqual(self.assert_refused("an unmanaged view", "unmanaged", variant).job.report["epoch"], 0)
        for variant in ("inside", "also", "transient"):
            self.assert_recovers_from([2], self.succeed("unmanaged", variant), "unmanaged", variant)

    def test_other_extents_are_refused_though_the_bytes_are_as_many(self):
        self.assert_refused("extents 4 x 8, and was saved with 8 x 4", "reshaped", "rows", ["1:3"])
        self.assert_refused("extents 1 x 1 x 4, and was saved with 1 x 1 x 3", "reshaped", "ints", ["1:3"])

    def test_a_resized_view_is_refused_at_the_commit(self):
        for variant, cause in {"resized": "72 bytes in a place that had 64", "turned": "extents have changed"}.items():
            self.assertEqual(self.assert_refused(cause, "reshaped", variant).job.report["epoch"], 2)

    def test_all_ranks_start_again_only_if_a_view_from_outside_was_changed_and_is_not_restored(self):
        for variant, tick, restarts in (("written", 2, 0), ("written", 3, 1), ("written", 5, 1), ("read", 5, 0)):
            outcome = self.succeed("from_outside", variant, [f"1:{tick}"])
            self.assertEqual(outcome.results(), self.succeed("from_outside", variant).results())
            self.assertEqual(outcome.job.stderr.count('view "kept" is from outside'), restarts, outcome)


if __name__ == "__main__":
    unittest.main()
