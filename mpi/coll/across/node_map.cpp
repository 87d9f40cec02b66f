#include "mpi/coll/across/node_map.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace encore::mpi {

NodeMap::NodeMap(std::span<const int> labels)
    : positions_(labels.size()), ranks_(labels.size()), hulls_(labels.size()), fewest_(ranks()) {
  std::unordered_map<int, int> numbers;
  for (const int label : labels) {
    nodes_.push_back(numbers.try_emplace(label, static_cast<int>(numbers.size())).first->second);
  }
  starts_.resize(numbers.size() + 1);
  for (const int node : nodes_) ++starts_[node + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<int> next = starts_;
  for (int rank = 0; rank < ranks(); ++rank) {
    positions_[rank] = next[nodes_[rank]]++;
    ranks_[positions_[rank]] = rank;
  }
  measure_hulls({0, ranks()});
  for (int node = 0; node < nodes(); ++node) {
    int subtrees = 0;
    for_each_subtree(on_node(node), [&](Range /*ranks*/) { ++subtrees; });
    most_subtrees_ = std::max(most_subtrees_, subtrees);
    fewest_ = std::min(fewest_, on_node(node).size());
    most_ = std::max(most_, on_node(node).size());
  }
}

Range NodeMap::measure_hulls(Range ranks) {
  if (ranks.size() == 1) return hull_of(ranks);
  const int middle = middle_of(ranks);
  const Range left = measure_hulls({ranks.first, middle});
  const Range right = measure_hulls({middle, ranks.end});
  return hulls_[middle] = {std::min(left.first, right.first), std::max(left.end, right.end)};
}

Range NodeMap::on_node(int node, Range ranks) const {
  const auto first_from = [&](int rank) {
    const auto found = std::lower_bound(ranks_.begin() + starts_[node], ranks_.begin() + starts_[node + 1], rank);
    return static_cast<int>(found - ranks_.begin());
  };
  return {first_from(ranks.first), first_from(ranks.end)};
}

}  // namespace encore::mpi
