"""What a region finds in its lambda, and where it puts it back."""

import unittest

from kokkos_jobs import BridgeTest


def saved(*labels, size=64):
    return [f"kokkos/{label} {size}" for label in labels]


class Captures(BridgeTest):
    def test_the_manuals_example_ends_with_the_same_bits(self):
        calm = self.assert_survives("manual")
        self.assertEqual(calm.notes("saved", 0), saved("next", "u", size=96))
        self.assertEqual((calm.job.report["epoch"], calm.job.stderr), (3, ""))

    def test_reentry_skips_the_lambda_of_the_saved_iteration(self):
        outcome = self.succeed("manual", kills=["1:6"])
        self.assertEqual(outcome.notes("enter", 1), ["0", "2"])
        self.assertEqual(outcome.notes("ticks", 1), ["3"])  # iterations 4, 5 and 6

    def test_views_are_found_inside_structs_vectors_arrays_and_lambdas(self):
        calm = self.assert_survives("nested")
        self.assertEqual(calm.notes("saved", 0), saved("a", "a0", "a1", "b", "inner", "p0"))

    def test_copies_and_subviews_are_saved_once(self):
        self.assertEqual(self.assert_survives("copies").notes("saved", 0), saved("whole"))

    def test_swapped_views_come_back_in_their_roles_whatever_their_labels(self):
        for labels in ("distinct", "same", ""):
            self.assert_survives("rotation", labels)

    def test_views_may_be_swapped_inside_the_region(self):
        self.assertEqual(self.assert_survives("swapped_in_the_region").notes("saved", 0), saved("u"))

    def test_swapped_views_may_outlive_a_recovery(self):
        self.assert_survives("outliving", first_tick=2)

    def test_views_that_outlive_a_recovery_with_no_checkpoint_have_all_ranks_start_again(self):
        outcome = self.succeed("outliving", kills=["1:1"])
        self.assertRegex(outcome.job.stderr, 'view "." is from outside the resilient loop')
        self.assertEqual(outcome.results(), self.succeed("outliving").results())
        self.assertNotIn("from outside", self.succeed("manual", kills=["1:1"]).job.stderr)

    def test_transient_halves_a_ping_pong_stencil(self):
        calm = self.assert_survives("ping_pong")
        self.assertEqual((len(calm.notes("saved", 0)), calm.warnings()), (1, []))

    def test_transient_for_good_on_half_of_a_swapped_pair_is_refused(self):
        self.assert_refused("changed places.*transient for good", "ping_pong", "for good")

    def test_transient_as_a_statement_leaves_a_view_out(self):
        self.assertEqual(self.assert_survives("scratch").notes("saved", 0), saved("u"))

    def test_a_changed_size_is_refused_at_restore(self):
        self.assert_refused('"u" has 72 bytes, and was saved with 64', "changed", "size", ["1:3"])

    def test_other_views_than_were_saved_are_refused(self):
        self.assert_refused("subview at byte 16, and was saved as one at byte 8", "changed", "subview", ["1:3"])
        self.assert_refused('was saved with .*"other"', "changed", "fewer", ["1:3"])

    def test_a_changed_label_is_refused_unless_it_is_an_alias(self):
        self.assert_refused('"renamed" is in the place where "u" was saved', "changed", "label", ["1:3"])
        self.assert_survives("changed", "alias")

    def test_aliases_are_saved_once_while_they_are_equal(self):
        self.assertEqual(len(self.assert_survives("mirrored").notes("saved", 0)), 1)

    def test_const_captures_are_saved_unless_their_type_opts_out(self):
        calm = self.assert_survives("constant")
        expected = saved("plain", "u") if calm.notes("hooks", 0) == ["yes"] else saved("plain", "table", "u")
        self.assertEqual(calm.notes("saved", 0), expected)

    def test_a_region_that_captures_no_view_explains_the_traps(self):
        for variant in ("this", "reference", "empty"):
            outcome = self.assert_refused("captures no view.*by reference.*`this`", "unseen", variant)
            self.assertEqual(outcome.job.report["epoch"], 0)

    def test_views_that_the_search_cannot_place_are_refused(self):
        for variant in ("map", "function"):
            self.assert_refused('"u" is captured inside something other', "unseen", variant)

    def test_elements_that_hold_addresses_are_refused(self):
        self.assert_refused('"names" .*hold addresses', "unseen", "strings")

    def test_one_warning_names_the_views_that_are_neither_saved_nor_transient(self):
        for kills in ([], ["0:6"]):
            (warning,) = self.succeed("forgetful", kills=kills).warnings()
            self.assertIn('not in the checkpoint: "forgotten". ', warning)
        self.assertEqual(self.succeed("forgetful", "none").warnings(), [])


if __name__ == "__main__":
    unittest.main()
