"""Bugs that are seeded into copies of the real code, to show that the simulator would find them."""

from typing import NamedTuple


class Bug(NamedTuple):
    name: str
    breaks: str  # a pattern for the rule that the simulator names
    file: str
    right: str  # an expression, or a statement with its semicolon, that the file has exactly once
    wrong: str


BOARD = "runtime/protocol/board.hpp"
COMMIT = "runtime/protocol/commit.hpp"
RECOVERY = "runtime/protocol/recovery.cpp"
RANK_STORE = "runtime/store/rank_store.cpp"
MEMORY_LEVEL = "runtime/store/memory_level.cpp"

BUGS = [
    Bug("commit-ignores-revocation", "rule 5", COMMIT, "before.bits_", "verdict_.load()"),
    Bug("commit-ignores-messages", "rule 6", COMMIT, "balance_.load(std::memory_order_relaxed) == 0", "true"),
    Bug("votes-outlive-recovery", "rule 5|progress", COMMIT, "tally_.store(0);", ""),
    Bug("news-is-not-raised", "rule 1|progress", BOARD, "news_.store(number(verdict.generation()));", ""),
    Bug("news-precedes-verdict", "rule 5", BOARD, "commit_.revoke()", "news_.fetch_add(1), commit_.revoke()"),
    Bug(
        "release-precedes-clearing",
        "rule 5|progress",
        BOARD,
        "commit_.clear_votes();",
        "released_.store(commit_.verdict().generation()); commit_.clear_votes();",
    ),
    Bug(
        "release-skips-busy-survivor",
        "rule 4",
        RECOVERY,
        "!all_are(Phase::parked)",
        "any_is(Phase::starting) || any_is(Phase::joining) || any_is(Phase::noticed) || any_is(Phase::doomed)",
    ),
    Bug("finalizing-survivor-stays", "progress", RECOVERY, "phase == Phase::finalizing", "false"),
    Bug("relaunch-trusts-early-epoch", "rule 15", RECOVERY, "if (!is_epoch_final) return;", ""),
    Bug("talking-prologue-is-ignored", "rule 16", RECOVERY, "!relaunch_cause_.empty()", "false"),
    Bug(
        "completion-outruns-injection",
        "rule 17",
        RECOVERY,
        "std::ranges::none_of(members_, &Member::injecting)",
        "true",
    ),
    Bug("injection-counts", "rule 18", RECOVERY, "if (!member.injecting) attempts_.count();", "attempts_.count();"),
    Bug("replacement-dies-for-free", "rule 18", RECOVERY, "member.attempt == attempts_.current()", "false"),
    Bug("every-job-is-resilient", "rule 19", RECOVERY, "policy_.mode == RecoveryMode::stages", "true"),
    Bug("first-data-is-ignored", "rule 22", RECOVERY, "needs_first_data()", "false"),
    Bug("failed-image-stays", "rule 20", RANK_STORE, "label.from.load() > committed", "false"),
    Bug("rank-ignores-pin", "rule 20", RANK_STORE, "begun_ == flushing", "false"),
    Bug("pin-is-not-checked", "rule 20", MEMORY_LEVEL, "board_.commit().verdict().epoch() == epoch", "true"),
]
