// Which phase each rank is in. No operation looks at all ranks, so that a recovery's work does not grow with the job.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <numeric>
#include <utility>
#include <vector>

#include "support/ids.hpp"

namespace encore::protocol {

/// The ranks of a phase form a ring, and two rings can swap their phases.
template <typename Phase, std::size_t phase_count>
class Census {
 public:
  /// All begin in the first phase.
  explicit Census(int ranks) : ranks_(ranks), links_(ranks + phase_count) {
    std::iota(ring_of_.begin(), ring_of_.end(), 0);
    for (const Ring ring : ring_of_) {
      phase_of_[ring] = Phase{ring};
      links_[anchor(ring)] = {anchor(ring), anchor(ring), ring};
    }
    for (int rank = 0; rank < ranks; ++rank) link(rank, 0);
  }

  [[nodiscard]] int ranks() const { return ranks_; }
  Phase operator[](int rank) const { return phase_of_[links_[rank].ring]; }
  [[nodiscard]] int count(Phase phase) const { return sizes_[ring_of_[number(phase)]]; }

  /// In ascending order.
  [[nodiscard]] std::vector<int> ranks_in(std::initializer_list<Phase> phases) const {
    std::vector<int> found;
    for (const Phase phase : phases) {
      const int end = anchor(ring_of_[number(phase)]);
      for (int rank = links_[end].next; rank != end; rank = links_[rank].next) found.push_back(rank);
    }
    std::sort(found.begin(), found.end());
    return found;
  }

  /// Returns the phase that the rank was in.
  Phase set(int rank, Phase phase) {
    const Link old = links_[rank];
    links_[old.previous].next = old.next;
    links_[old.next].previous = old.previous;
    --sizes_[old.ring];
    link(rank, ring_of_[number(phase)]);
    return phase_of_[old.ring];
  }

  /// Moves all ranks of one phase to another, in the time that the smaller of the two takes.
  void merge(Phase from, Phase into) {
    Ring& source = ring_of_[number(from)];
    Ring& target = ring_of_[number(into)];
    if (sizes_[source] > sizes_[target]) {
      std::swap(phase_of_[source], phase_of_[target]);
      std::swap(source, target);
    }
    while (sizes_[source] != 0) set(links_[anchor(source)].next, into);
  }

 private:
  using Ring = std::uint8_t;

  struct Link {
    int previous = 0;
    int next = 0;
    Ring ring = 0;
  };

  [[nodiscard]] int anchor(Ring ring) const { return ranks_ + ring; }

  void link(int rank, Ring ring) {
    const int last = std::exchange(links_[anchor(ring)].previous, rank);
    links_[last].next = rank;
    links_[rank] = {last, anchor(ring), ring};
    ++sizes_[ring];
  }

  int ranks_;
  std::vector<Link> links_;  // by rank, and then each ring's anchor
  std::array<int, phase_count> sizes_{};
  std::array<Ring, phase_count> ring_of_{};
  std::array<Phase, phase_count> phase_of_{};
};

}  // namespace encore::protocol
