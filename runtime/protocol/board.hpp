// The job's state that ranks read without asking the agent. It lives in shared memory and starts as zeroes.
#pragma once

#include <atomic>
#include <cstdint>

#include "runtime/protocol/commit.hpp"
#include "support/ids.hpp"
#include "support/memory.hpp"

namespace encore::protocol {

class Board {
 public:
  CommitWords& commit() { return commit_; }

  /// The newest generation. A rank whose own differs has a fault pending; every communicating call loads this.
  [[nodiscard]] const std::atomic<std::uint32_t>& news() const { return news_; }
  /// The newest generation in which ranks may communicate.
  [[nodiscard]] Generation released() const { return released_.load(std::memory_order_acquire); }
  [[nodiscard]] bool is_revoked() const { return Generation{news_.load()} != released(); }
  [[nodiscard]] bool is_complete() const { return complete_.load(std::memory_order_acquire); }
  /// Whether a checkpoint is due, and the job is to end with it.
  [[nodiscard]] bool is_stop_wanted() const { return stop_wanted_.load(std::memory_order_relaxed); }

  /// Reserves `count` numbers that no process of the node has had or will have, and returns the first.
  std::uint64_t reserve_unique(std::uint64_t count) { return unique_.fetch_add(count, std::memory_order_relaxed); }

  // The agent's steps. It wakes the ranks after each.

  /// Begins a generation, and returns it with the epoch that it goes back to. The verdict changes before the news
  /// does, so a rank that has seen the news finds its commit decided.
  Verdict revoke() {
    const Verdict verdict = commit_.revoke();
    news_.store(number(verdict.generation()));
    return verdict;
  }

  /// Lets ranks communicate in the newest generation. All must be parked or dead, and the transport reset.
  void release() {
    commit_.clear_votes();
    released_.store(commit_.verdict().generation());
  }

  /// Does both for one of several nodes, as the coordinator has decided. The release comes last, so that a rank
  /// whose generation is over already does not run in it.
  void adopt(Verdict decided, Generation newest_released) {
    if (newest_released != released()) commit().clear_votes();
    commit_.adopt(decided);
    news_.store(number(decided.generation()));
    released_.store(newest_released);
  }

  void complete() { complete_.store(true); }
  void want_stop() { stop_wanted_.store(true); }

 private:
  alignas(isolation_bytes) std::atomic<std::uint32_t> news_{0};
  std::atomic<Generation> released_{};
  std::atomic<bool> complete_{false};
  std::atomic<bool> stop_wanted_{false};
  alignas(isolation_bytes) CommitWords commit_;
  alignas(isolation_bytes) std::atomic<std::uint64_t> unique_{0};
};

}  // namespace encore::protocol
