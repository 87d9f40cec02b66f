#include "tests/simulation/search.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "tests/simulation/job.hpp"

namespace encore::simulation {
namespace {

/// The states that have been seen, by 63 bits of their hash. The last bit says that one is on the current path.
class Visited {
 public:
  enum class Was : std::uint8_t { unseen, on_path, left };

  [[nodiscard]] std::uint64_t size() const { return size_; }

  Was enter(std::uint64_t hash) {
    std::uint64_t& entry = find(hash);
    if (entry != 0) return (entry & 1) != 0 ? Was::on_path : Was::left;
    entry = hash | 1;
    if (++size_ > entries_.size() / 4 * 3) grow();
    return Was::unseen;
  }

  void leave(std::uint64_t hash) { find(hash) &= ~std::uint64_t{1}; }

 private:
  std::uint64_t& find(std::uint64_t hash) {
    for (std::uint64_t place = hash >> 1;; ++place) {
      std::uint64_t& entry = entries_[place & (entries_.size() - 1)];
      if (entry == 0 || entry >> 1 == hash >> 1) return entry;
    }
  }

  void grow() {
    for (const std::uint64_t entry : std::exchange(entries_, std::vector<std::uint64_t>(entries_.size() * 2))) {
      if (entry != 0) find(entry) = entry;
    }
  }

  std::vector<std::uint64_t> entries_ = std::vector<std::uint64_t>(1 << 16);
  std::uint64_t size_ = 0;
};

std::uint64_t hash_of(const State& state, std::uint64_t recovery) {
  const auto mix = [](std::uint64_t left, std::uint64_t right) {
    const __uint128_t product = __uint128_t{left ^ 0x9e3779b97f4a7c15} * (right ^ 0xbf58476d1ce4e5b9);
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  };
  std::uint64_t hash = mix(recovery, 0);
  for (const auto words = std::bit_cast<std::array<std::uint64_t, sizeof(State) / 8>>(state); const auto word : words) {
    hash = mix(hash ^ word, 0);
  }
  return hash;
}

class Search {
 public:
  explicit Search(const Scenario& scenario) : job_(scenario) {}

  Findings run() {
    note_recovery();
    enter();
    while (!path_.empty() && job_.referee().complaint().empty()) advance();
    findings_.states = visited_.size();
    findings_.complaint = job_.referee().complaint();
    for (const Frame& frame : path_) {
      if (frame.next_move != frame.first_move) findings_.schedule.push_back(moves_[frame.next_move - 1]);
    }
    return findings_;
  }

 private:
  using Recoveries = std::map<protocol::Recovery, std::uint64_t>;  // few states differ in theirs, so each is kept once

  struct Frame {
    State state;
    Recoveries::const_iterator recovery;
    std::uint64_t hash;
    std::size_t first_move;
    std::size_t next_move;
  };

  void note_recovery() { recovery_ = recoveries_.try_emplace(job_.recovery(), recoveries_.size()).first; }

  void enter() {
    const std::uint64_t hash = hash_of(job_.state(), recovery_->second);
    const Visited::Was was = visited_.enter(hash);
    if (was == Visited::Was::on_path || path_.size() == max_moves) return job_.referee().ran_too_long();
    if (was == Visited::Was::left) return;
    path_.push_back({job_.state(), recovery_, hash, moves_.size(), moves_.size()});
    job_.list_moves(moves_);
  }

  void advance() {
    Frame& frame = path_.back();
    if (frame.next_move == moves_.size()) {
      visited_.leave(frame.hash);
      moves_.resize(frame.first_move);
      return path_.pop_back();
    }
    job_.state() = frame.state;
    if (std::exchange(recovery_, frame.recovery) != frame.recovery) job_.recovery() = recovery_->first;
    const Move move = moves_[frame.next_move++];
    job_.make(move);
    ++findings_.moves;
    if (Job::is_mpiruns(move.kind) && job_.recovery() != recovery_->first) note_recovery();
    if (job_.referee().complaint().empty()) enter();
  }

  Job job_;
  Recoveries recoveries_;
  Recoveries::const_iterator recovery_;  // equal to the job's
  Visited visited_;
  std::vector<Frame> path_;
  std::vector<Move> moves_;  // of all frames
  Findings findings_;
};

}  // namespace

Findings search(const Scenario& scenario) { return Search(scenario).run(); }

}  // namespace encore::simulation
