// The commit of a checkpoint on one node. It does no I/O and never waits: ranks and the agent take single atomic
// steps on these shared words, and any of them may die between two steps.
#pragma once

#include <atomic>
#include <cstdint>

#include "support/ids.hpp"

namespace encore::protocol {

/// The one word at which a commit and a fault race: whichever changes it first has won.
class Verdict {
 public:
  Verdict() = default;
  [[nodiscard]] Generation generation() const { return Generation{static_cast<std::uint32_t>(bits_ >> 32)}; }
  [[nodiscard]] Epoch epoch() const { return Epoch{static_cast<std::int32_t>(bits_ >> 1 & INT32_MAX)}; }
  friend bool operator==(Verdict, Verdict) = default;

 private:
  friend class CommitWords;
  explicit Verdict(std::uint64_t bits) : bits_(bits) {}

  std::uint64_t bits_ = 0;  // generation:32, epoch:31, and a bit that each refusal flips
};

struct Vote {
  bool objects = false;
  /// Messages that this rank sent, less those that it received, since its last vote. The job's sum must be zero.
  std::int64_t message_balance = 0;
};

enum class CommitOutcome : std::uint8_t { undecided, committed, refused, revoked };

/// Lives in shared memory and starts as zeroes.
class CommitWords {
 public:
  [[nodiscard]] Verdict verdict() const { return Verdict(verdict_.load()); }

  /// A rank's first step. Returns whether it was the last to vote, and so must call decide().
  bool vote(Vote ballot, int ranks) {
    if (ballot.message_balance != 0) balance_.fetch_add(ballot.message_balance, std::memory_order_relaxed);
    const std::uint64_t mine = 1 + (ballot.objects ? one_objection : 0);
    return (tally_.fetch_add(mine, std::memory_order_acq_rel) + 1) % one_objection == static_cast<unsigned>(ranks);
  }

  /// The last voter's step. `before` is the verdict that the attempt started from; a fault since then wins.
  void decide(Verdict before) {
    const bool agreed =
        tally_.load(std::memory_order_relaxed) < one_objection && balance_.load(std::memory_order_relaxed) == 0;
    tally_.store(0, std::memory_order_relaxed);
    std::uint64_t expected = before.bits_;
    verdict_.compare_exchange_strong(expected, agreed ? expected + 2 : expected ^ 1);
  }

  /// What became of the attempt that started from `before`, given the verdict `now`.
  static CommitOutcome outcome(Verdict before, Verdict now) {
    if (now.epoch() != before.epoch()) return CommitOutcome::committed;
    if (now.generation() != before.generation()) return CommitOutcome::revoked;
    return now == before ? CommitOutcome::undecided : CommitOutcome::refused;
  }

  /// The agent's step at a fault. No attempt commits after it, so the result holds the epoch to go back to.
  Verdict revoke() { return Verdict(verdict_.fetch_add(one_generation) + one_generation); }

  /// The agent's step before it starts all ranks from an epoch on disk.
  void begin_at(Epoch epoch) {
    verdict_.store(verdict_.load() / one_generation * one_generation | static_cast<std::uint64_t>(number(epoch)) << 1);
  }

  // On one of several nodes, the last voter tells the agent, which takes the votes and brings back the verdict.

  Vote take_votes() {
    const Vote votes{tally_.load() >= one_objection, balance_.load()};
    clear_votes();
    return votes;
  }

  void adopt(Verdict verdict) { verdict_.store(verdict.bits_); }

  /// Drops the votes of a revoked attempt. No rank may be voting.
  void clear_votes() {
    tally_.store(0);
    balance_.store(0);
  }

 private:
  static constexpr std::uint64_t one_objection = std::uint64_t{1} << 32;
  static constexpr std::uint64_t one_generation = std::uint64_t{1} << 32;

  std::atomic<std::uint64_t> verdict_{0};
  std::atomic<std::uint64_t> tally_{0};  // objections:32, votes:32
  std::atomic<std::int64_t> balance_{0};
};

}  // namespace encore::protocol
