#include "mpi/coll/across/forest.hpp"

#include <algorithm>

namespace encore::mpi {

Forest::Forest(const Levels& levels, const Reduction& reduction, const Buffer& input)
    : levels_(levels), reduction_(reduction) {
  const int own = reduction.is_exact() ? levels.map.position_of(levels.rank) : levels.rank;
  trees_.reserve(4);
  trees_.push_back({{own, own + 1}, input, false});
}

void Forest::list(Bundles& bundles, int part, int parts) const {
  for (const Tree& tree : trees_) bundles.add(part_of(tree.total, part, parts));
}

void Forest::narrow(int part, int parts) {
  for (Tree& tree : trees_) tree.total = part_of(tree.total, part, parts);
}

void Forest::expect(Bundles& bundles, Range positions) {
  const Buffer like = total();
  const auto make_room = [&](Range members) {
    trees_.push_back({members, levels_.steps.scratch(like), true});
    bundles.add(trees_.back().total);
  };
  if (reduction_.is_exact()) return make_room(positions);
  levels_.map.for_each_subtree(positions, make_room);
}

bool Forest::are_siblings(Range left, Range right) const {
  if (left.end != right.first) return false;
  return reduction_.is_exact() ||
         (left.first % (2 * left.size()) == 0 && right.end == std::min(left.end + left.size(), levels_.map.ranks()));
}

Forest::Tree Forest::join(const Tree& left, const Tree& right, const std::optional<Buffer>& result) {
  const Range members{left.members.first, right.members.end};
  const bool is_last = result && members.size() == levels_.map.ranks();
  const bool may_write_left = reduction_.kernel() != nullptr;
  const Buffer target = [&] {
    if (is_last && (may_write_left || result->address != left.total.address)) return *result;
    if (right.is_scratch) return right.total;
    return left.is_scratch && may_write_left ? left.total : levels_.steps.scratch(right.total);
  }();
  levels_.steps.reduce(reduction_, left.total, right.total, target);
  if (is_last && target.address != result->address) levels_.steps.copy(target, *result);
  return {members, is_last ? *result : target, !is_last};
}

void Forest::unite(const std::optional<Buffer>& result) {
  std::ranges::sort(trees_, {}, [](const Tree& tree) { return tree.members.first; });
  std::size_t kept = 0;
  for (Tree tree : trees_) {
    while (kept > 0 && are_siblings(trees_[kept - 1].members, tree.members)) tree = join(trees_[--kept], tree, result);
    trees_[kept++] = tree;
  }
  trees_.resize(kept);
}

}  // namespace encore::mpi
