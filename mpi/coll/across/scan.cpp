// Scans across nodes, bracketed as on one: a rank's prefix takes in the totals of the aligned blocks to its left, the
// nearest first. On each node only a block's first rank there, its *keeper*, has the block's total.
#include <utility>

#include "mpi/coll/across/plans.hpp"

namespace encore::mpi {
namespace {

std::vector<int> keepers_of(const NodeMap& map, Range block) {
  std::vector<int> keepers;
  for (int rank = block.first; rank < block.end; ++rank) {
    const int position = map.position_of(rank);
    const bool is_first = position == map.on_node(map.node_of(rank)).first || map.rank_at(position - 1) < block.first;
    if (is_first) keepers.push_back(rank);
  }
  return keepers;
}

/// Has each keeper of `to` get the total of `from`, from its own node if it is there.
void pass_total(const Levels& levels, Range from, Range to, const Buffer& own, const Buffer& other) {
  const NodeMap& map = levels.map;
  const std::vector<int> givers = keepers_of(map, from);
  const std::vector<int> takers = keepers_of(map, to);
  for (std::size_t index = 0; index < takers.size(); ++index) {
    const Range near = map.on_node(map.node_of(takers[index]), from);
    const int giver = near.size() > 0 ? map.rank_at(near.first) : givers[index % givers.size()];
    if (giver == levels.rank) levels.steps.send(takers[index], own);
    if (takers[index] == levels.rank) levels.steps.receive(giver, other);
  }
}

}  // namespace

void plan(const Levels& levels, const Scan& call) {
  Steps& steps = levels.steps;
  const NodeMap& map = levels.map;
  const Operands& operands = call.operands;
  const Buffer prefix = operands.result();
  Buffer own = steps.scratch(operands.input);
  Buffer other = steps.scratch(operands.input);
  steps.copy(operands.input, own);
  bool has_prefix = call.is_inclusive;
  if (has_prefix) steps.copy(operands.input, prefix);
  for (int width = 1; width < steps.size(); width *= 2) {
    const int first = levels.rank - levels.rank % (2 * width);
    const Range left{first, first + width};
    const Range right{left.end, std::min(left.end + width, steps.size())};
    if (right.size() <= 0) continue;
    const bool is_joined = right.end < steps.size();  // else no rank needs the total of both
    const bool is_left = left.holds(levels.rank);
    const Range peers = map.on_node(levels.node, is_left ? left : right);
    const int keeper = map.rank_at(peers.first);
    if (keeper == levels.rank) {
      pass_total(levels, left, right, own, other);
      if (is_joined) pass_total(levels, right, left, own, other);
      steps.fence();
    }
    if (is_left) {
      if (keeper != levels.rank || !is_joined) continue;
      steps.reduce(operands.reduction, own, other);
      std::swap(own, other);
      continue;
    }
    levels.pass_down(levels.among(peers, keeper, other.bytes()), other);
    if (keeper == levels.rank && is_joined) steps.reduce(operands.reduction, other, own);
    if (std::exchange(has_prefix, true)) {
      steps.reduce(operands.reduction, other, prefix);
    } else {
      steps.copy(other, prefix);
    }
    steps.fence();
  }
}

}  // namespace encore::mpi
