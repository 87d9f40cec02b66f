// Which ranks of a communicator share a node. All members make the same map, and it holds until the next recovery.
//
// Nodes are numbered by their lowest ranks. A rank's *position* is its place once all are sorted by node, so the ranks
// of a node, and of neighbouring nodes, are a range of positions.
#pragma once

#include <bit>
#include <span>
#include <vector>

namespace encore::mpi {

/// Of ranks or of positions.
struct Range {
  int first;
  int end;

  [[nodiscard]] int size() const { return end - first; }
  [[nodiscard]] bool holds(int number) const { return first <= number && number < end; }
};

class NodeMap {
 public:
  /// Ranks with the same label share a node.
  explicit NodeMap(std::span<const int> labels);

  [[nodiscard]] int ranks() const { return static_cast<int>(ranks_.size()); }
  [[nodiscard]] int nodes() const { return static_cast<int>(starts_.size()) - 1; }
  [[nodiscard]] int node_of(int rank) const { return nodes_[rank]; }
  [[nodiscard]] int position_of(int rank) const { return positions_[rank]; }
  [[nodiscard]] int rank_at(int position) const { return ranks_[position]; }

  // These give positions.
  [[nodiscard]] Range on_nodes(int first, int end) const { return {starts_[first], starts_[end]}; }
  [[nodiscard]] Range on_node(int node) const { return on_nodes(node, node + 1); }
  [[nodiscard]] Range on_node(int node, Range ranks) const;

  [[nodiscard]] int fewest_on_a_node() const { return fewest_; }
  [[nodiscard]] int most_on_a_node() const { return most_; }
  [[nodiscard]] int most_subtrees_on_a_node() const { return most_subtrees_; }

  /// Calls `visit(ranks)`, in order, for each largest subtree of the reductions' bracketing that lies in `positions`.
  template <typename Visit>
  void for_each_subtree(Range positions, const Visit& visit) const {
    descend({0, ranks()}, positions, visit);
  }

 private:
  /// Where a subtree of several ranks divides. No two divide at the same rank.
  static int middle_of(Range ranks) {
    return ranks.first + static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks.size() - 1)));
  }

  [[nodiscard]] Range hull_of(Range ranks) const {
    return ranks.size() == 1 ? Range{positions_[ranks.first], positions_[ranks.first] + 1} : hulls_[middle_of(ranks)];
  }

  template <typename Visit>
  void descend(Range ranks, Range positions, const Visit& visit) const {
    const Range hull = hull_of(ranks);
    if (hull.end <= positions.first || positions.end <= hull.first) return;
    if (positions.first <= hull.first && hull.end <= positions.end) return visit(ranks);
    descend({ranks.first, middle_of(ranks)}, positions, visit);
    descend({middle_of(ranks), ranks.end}, positions, visit);
  }

  Range measure_hulls(Range ranks);

  std::vector<int> nodes_;      // by rank
  std::vector<int> positions_;  // by rank
  std::vector<int> ranks_;      // by position
  std::vector<int> starts_;     // each node's first position, and the end
  std::vector<Range> hulls_;    // by a subtree's middle: the least range that holds its positions
  int fewest_;
  int most_ = 0;
  int most_subtrees_ = 0;
};

}  // namespace encore::mpi
