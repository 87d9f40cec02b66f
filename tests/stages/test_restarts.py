"""Rules 14 to 19: who is started again, and when a job gives up."""

import os
import tempfile
import unittest
from pathlib import Path

import jobs
from scenario import KILLED, SCENARIOS, Fault, ScenarioTest, read_outcome, run

EVERYONE = [0, 1, 2]


def limit(attempts):
    return ["--max-restarts", attempts]


class Replacements(ScenarioTest):
    def test_rule_14_a_replacement_has_the_dead_ranks_arguments_environment_and_directory(self):
        with tempfile.TemporaryDirectory() as folder:
            home = Path(folder).resolve() / "a home"
            home.mkdir()
            first = ["-n", 1, SCENARIOS, folder, "same_setting", "first"]
            second = ["-n", 1, "-wdir", home, "-env", "COLOUR", "a 'b'", SCENARIOS, folder, "same_setting", "c $d"]
            outcome = read_outcome(jobs.mpirun(*first, ":", *second), 2, folder)
        self.assert_recovered(outcome, Fault([1], 2))
        self.assertEqual(outcome.notes("setting", 1), [f"c $d|a 'b'|{home}"] * 2)

    def test_rule_14_rank_0_gets_its_input_again_from_the_start(self):
        text = "".join(f"line {number}\n" for number in range(50000))
        (whole,) = set(run("same_input", stdin=text).notes("input"))
        self.assertEqual(int(whole.split()[0]), len(text))
        outcome = run("same_input", "part", stdin=text)
        self.assert_recovered(outcome, Fault([0], 2))
        self.assertEqual(outcome.notes("input")[1], whole)

    def test_a_wrappers_status_of_128_plus_a_signal_is_a_fault(self):
        self.assert_recovered(run("one_fault", wrapper=["sh", "-c", '"$@"; exit $?', "sh"]), Fault([2], 2))


class Survivors(ScenarioTest):
    def test_rule_15_survivors_keep_their_processes(self):
        outcome = run("one_fault", ranks=5)
        self.assert_recovered(outcome, Fault([4], 2))
        self.assertEqual(outcome.job.report["faults"][0]["signal"], 9)
        for rank in range(4):
            self.assertEqual((len(outcome.pids(rank)), outcome.entries(rank)), (1, [0, 2]))

    def test_rule_15_a_survivor_in_its_prologue_is_started_again(self):
        self.assert_recovered(run("survivor_in_prologue"), Fault([2], 0, [1, 2]))

    def test_rules_15_and_17_a_death_after_the_last_barrier_restarts_survivors_that_reach_finalize(self):
        outcome = run("survivors_in_finalize")
        self.assert_recovered(outcome, Fault([2], 8, EVERYONE))
        self.assertEqual(len(outcome.notes("finalized")), 3)

    def test_rule_15_a_survivor_with_the_fatal_handler_is_started_again(self):
        self.assert_recovered(run("fatal_survivor"), Fault([2], 2, [1, 2]))

    def test_rule_15_a_survivor_that_ends_before_it_reads_the_checkpoint_is_started_again(self):
        for ending in ("exit", "success", "abort", "crash"):
            with self.subTest(ending):
                self.assert_recovered(run("survivor_on_garbage", ending), Fault([2], 2, [1, 2]))

    def test_rule_15_a_program_that_checks_no_return_code_survives(self):
        for name in ("unchecked_fatal", "unchecked_returning"):
            with self.subTest(name):
                self.assert_recovered(run(name), Fault([2], 2, EVERYONE))

    def test_rule_15_recovery_waits_for_a_computing_survivor(self):
        self.assert_recovered(run("computing_survivor"), Fault([2], 2))

    def test_rule_16_a_prologue_that_communicated_restarts_all_and_is_named_once(self):
        for talkers, call in (("all", "MPI_Bcast"), ("survivors", "MPI_Sendrecv_replace")):
            with self.subTest(talkers):
                outcome = run("talking_prologue", talkers)
                self.assert_recovered(outcome, Fault([2], 2, EVERYONE), Fault([2], 4, EVERYONE))
                self.assertEqual(outcome.job.stderr.count(call), 1, outcome)


class AnyDeath(ScenarioTest):
    def test_rule_17_all_ranks_may_die_at_once(self):
        self.assert_recovered(run("all_die"), Fault(EVERYONE, 2))

    def test_rule_17_the_only_rank_may_die(self):
        self.assert_recovered(run("one_fault", ranks=1), Fault([0], 2))

    def test_rule_17_a_survivor_may_die_inside_the_recovery(self):
        outcome = run("death_inside_read")
        self.assert_right_result(outcome)
        self.assertEqual(outcome.lives(), [2, 1, 2])
        self.assertEqual([fault.restarted for fault in outcome.faults()], [[0, 2]])

    def test_rule_17_replacements_may_die_before_they_join(self):
        outcome = run("replacements_die", "3")
        self.assert_right_result(outcome)
        self.assertEqual(outcome.lives(), [1, 1, 5])

    def test_rule_17_finalize_flushes_and_waits_for_all_and_a_later_death_restarts_nobody(self):
        outcome = run("late_death", ranks=2)
        self.assert_ends(outcome, KILLED)
        self.assertEqual((outcome.lives(), outcome.faults()), ([1, 1], []))
        self.assertEqual((outcome.job.stdout, outcome.stream), ("last words\n",) * 2)

    def test_rule_17_both_checkpoint_calls_flush_stdio(self):
        outcome = run("checkpoints_flush", ranks=2)
        self.assert_recovered(outcome, Fault([0], 1), Fault([1], 1), Fault([0], 1))
        self.assertEqual((outcome.job.stdout, outcome.stream), ("before write\nbefore read\n",) * 2)


class GivingUp(ScenarioTest):
    def assert_gave_up(self, outcome, lives):
        self.assertEqual(outcome.notes("failed"), [])
        self.assertNotIn(outcome.job.status, (0, 124), outcome)
        self.assertEqual(outcome.lives(), lives, outcome)

    def test_rule_18_the_job_ends_after_8_attempts_and_names_rank_signal_and_epoch(self):
        outcome = run("always_dies")
        self.assert_gave_up(outcome, [1, 9, 1])
        last_line = outcome.job.stderr.splitlines()[-1]
        for fact in ("rank 1", "signal 9|SIGKILL", "epoch 2"):
            self.assertRegex(last_line, fact)

    def test_rule_18_max_restarts_sets_the_number_of_attempts(self):
        for attempts in (0, 3):
            self.assert_gave_up(run("always_dies", options=limit(attempts)), [1, attempts + 1, 1])

    def test_rule_18_a_new_epoch_starts_the_count_again(self):
        faults = [Fault([1], 1 + number // 2) for number in range(10)]
        self.assert_recovered(run("dies_twice_an_epoch", options=limit(2)), *faults)

    def test_rule_18_simultaneous_deaths_count_once(self):
        self.assert_recovered(run("all_but_one_die", ranks=4, options=limit(1)), Fault(EVERYONE, 2))

    def test_rule_18_a_replacements_death_counts(self):
        self.assert_gave_up(run("replacements_die", "99", options=limit(3)), [1, 1, 4])

    def test_rule_18_a_deliberate_rollback_counts(self):
        outcome = run("always_rolls_back", options=limit(3))
        self.assert_gave_up(outcome, [1, 1, 1])
        self.assertEqual(outcome.entries(1), [0, 2, 2, 2])

    def test_a_rank_can_have_all_started_again_which_counts(self):
        outcome = run("asks_for_restart")
        self.assert_recovered(outcome, Fault([], 2, EVERYONE))
        self.assertIn("rank 1 has all ranks started again: its cache is stale", outcome.job.stderr)
        self.assert_right_result(run("asks_for_restart", "after a fault"))
        self.assert_gave_up(run("asks_for_restart", "always", options=limit(2)), [3, 3, 3])

    def test_rule_18_injected_kills_do_not_count(self):
        kills = ["--inject", "kill:rank=1,epoch=2", "--inject", "kill:rank=0,epoch=5"]
        self.assert_recovered(run("undisturbed", options=[*limit(0), *kills]), Fault([1], 2), Fault([0], 5))

    def test_rule_18_the_restarts_of_rules_15_and_16_do_not_count(self):
        self.assert_recovered(run("survivor_on_garbage", "crash", options=limit(1)), Fault([2], 2, [1, 2]))
        self.assert_recovered(run("unchecked_returning", options=limit(1)), Fault([2], 2, EVERYONE))
        faults = [Fault([2], 2, EVERYONE), Fault([2], 4, EVERYONE)]
        self.assert_recovered(run("talking_prologue", "all", options=limit(1)), *faults)


class Resilience(ScenarioTest):
    def assert_ended_whole(self, outcome, status):
        self.assert_ends(outcome, status)
        self.assertEqual(outcome.lives(), [1, 1, 1])
        self.assertEqual([event.pid for event in outcome.events if os.path.exists(f"/proc/{event.pid}")], [])

    def test_rule_19_one_ranks_first_stages_call_makes_the_job_resilient(self):
        self.assert_recovered(run("early_death", "one call"), Fault([1], 0, EVERYONE))

    def test_rule_19_recovery_stages_makes_it_resilient_from_the_start(self):
        self.assert_recovered(run("early_death", options=["--recovery=stages"]), Fault([1], 0, EVERYONE))

    def test_rule_19_any_other_job_ends_whole_at_a_fault(self):
        self.assert_ended_whole(run("early_death"), KILLED)

    def test_rule_19_recovery_none_ends_even_a_stages_program(self):
        self.assert_ended_whole(run("one_fault", options=["--recovery=none"]), KILLED)

    def test_exit_and_abort_are_no_faults(self):
        self.assert_ended_whole(run("deliberate_end", "exit"), 5)
        self.assert_ended_whole(run("deliberate_end", "abort"), 6)


if __name__ == "__main__":
    unittest.main()
