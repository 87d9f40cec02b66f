"""Rules 9 to 13: handles."""

import unittest

from scenario import Fault, ScenarioTest, run


class Handles(ScenarioTest):
    def test_rule_9_each_deserializer_gets_its_serializers_list_once_and_in_order(self):
        self.assert_recovered(run("handler_order"), Fault([2], 1))

    def test_rule_10_the_list_is_fixed_until_it_is_serialized_again(self):
        self.assert_recovered(run("list_is_fixed"), Fault([2], 3), Fault([2], 4))

    def test_rule_10_a_recovery_resets_the_list_in_every_process(self):
        self.assert_recovered(run("list_is_reset"), Fault([2], 1), Fault([2], 3), Fault([0], 5))

    def test_rule_11_deserializing_needs_no_other_rank(self):
        self.assert_recovered(run("deserializing_is_local"), Fault([2], 1))

    def test_rule_11_attributes_are_not_restored(self):
        self.assert_recovered(run("attributes_are_lost"), Fault([2], 1))

    def test_rule_11_at_epoch_0_no_deserializer_is_called(self):
        self.assert_recovered(run("nothing_at_epoch_0"), Fault([2], 0))

    def test_rule_12_deallocation_frees_the_list_and_passes_over_null_freed_and_garbage_values(self):
        self.assert_recovered(run("deallocation"), Fault([2], 2))

    def test_rule_12_a_freed_value_is_not_reissued_within_65536_allocations(self):
        self.assert_recovered(run("values_are_not_reissued", ranks=1))

    def test_rule_12_predefined_and_prologue_objects_are_kept_and_come_back_as_themselves(self):
        self.assert_recovered(run("prologue_objects"), Fault([], 1), Fault([2], 2))

    def test_rule_12_a_prologue_communicator_is_kept_and_comes_back_as_itself(self):
        self.assert_recovered(run("prologue_objects", "communicator"), Fault([], 1), Fault([2], 2, [0, 1, 2]))

    def test_rule_13_a_stale_communicator_can_be_freed_and_explains_why_it_cannot_be_used(self):
        outcome = run("stale_communicator")
        self.assert_recovered(outcome, Fault([2], 1))
        self.assertEqual(len(outcome.notes("stale")), 2)
        for text in outcome.notes("stale"):
            self.assertRegex(text, "stale.*recovery|recovery.*stale")

    def test_persistent_requests_of_the_prologue_are_inactive_after_a_recovery_and_run_again(self):
        self.assert_recovered(run("persistent_ring"), Fault([2], 1))

    def test_persistent_collectives_partitioned_requests_and_matched_messages_are_stale_after_a_recovery(self):
        outcome = run("stale_requests")
        self.assert_recovered(outcome, Fault([2], 1))
        self.assertEqual(["before a recovery" in text for text in outcome.notes("stale")], [True, True])


class EveryKindOfObject(ScenarioTest):
    """Rule 10. Each rank describes its objects before any fault, and again after each of four."""

    @classmethod
    def setUpClass(cls):
        cls.outcome = run("every_object", ranks=4)

    def descriptions(self, kind, count):
        """Checks that they never changed, and returns rank 2's."""
        self.assert_recovered(self.outcome, *[Fault([rank], rank + 1) for rank in range(4)])
        for rank in range(4):
            notes = self.outcome.notes(kind, rank)
            self.assertEqual(notes, notes[:count] * 5)
        return self.outcome.notes(kind, 2)[:count]

    def test_rule_10_groups_keep_their_processes_in_order(self):
        self.assertEqual(self.descriptions("group", 8)[1], "1 rank=0 members=2,0,3,")

    def test_rule_10_communicators_keep_groups_topology_name_hints_and_error_handler(self):
        comms = self.descriptions("comm", 11)
        self.assertIn('name="quoted" \\ \t \xe9 and not UTF-8: \\xff no_any_tag', comms[0])
        self.assertIn("handler=user sum=15", comms[0])
        self.assertIn("no_any_tag=true handler=fatal", comms[1])
        self.assertIn("members=3,2,1,", comms[3])
        self.assertIn("ends=1,1,3,2,", comms[10])
        self.assertIn("dims=2,2, periods=1,0, coords=1,0,", comms[5])
        self.assertIn("index=2,3,4,6, edges=1,3,0,3,0,2,", comms[6])
        self.assertRegex(comms[8], "members=0,2,3, remote .* members=1, .* sum=2")

    def test_rule_10_datatypes_keep_their_constructors_though_their_parts_were_freed(self):
        types = self.descriptions("type", 13)
        self.assertRegex(types[4], r"packs=24:.*'halo'.* of=3,2,0,1,4,9,1, .* @-2 @12 .* of=2,1,3, 'MPI_SHORT'")


if __name__ == "__main__":
    unittest.main()
