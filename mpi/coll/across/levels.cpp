#include "mpi/coll/across/levels.hpp"

namespace encore::mpi {
namespace {

/// The tree that joins aligned groups of `radix` members, level by level. The first member of a group stands for it,
/// unless `top` is in it.
template <typename RankOf, typename PositionsOf>
Branches branches_of(int member, int members, int top, int radix, RankOf rank_of, PositionsOf positions_of) {
  const auto group_at = [&](int first, int width) { return Range{first, std::min(first + width, members)}; };
  const auto head_of = [&](Range group) { return group.holds(top) ? top : group.first; };
  Branches tree{std::nullopt, {}, positions_of(Range{member, member + 1})};
  for (int width = 1; width < members; width *= radix) {
    const Range group = group_at(member - member % (width * radix), width * radix);
    if (head_of(group) != member) {
      tree.parent = rank_of(head_of(group));
      break;
    }
    for (int first = group.first; first < group.end; first += width) {
      const Range below = group_at(first, width);
      if (!below.holds(member)) tree.children.push_back({rank_of(head_of(below)), positions_of(below), false});
    }
    if (!tree.children.empty()) tree.children.back().ends_level = true;
    tree.positions = positions_of(group);
  }
  return tree;
}

}  // namespace

int Levels::first_lane_at(int of_node) const {
  return map.node_of(root_) == of_node ? map.position_of(root_) - map.on_node(of_node).first : 0;
}

int Levels::leader(int of_node, int lane) const {
  const Range there = map.on_node(of_node);
  return map.rank_at(there.first + (first_lane_at(of_node) + lane) % there.size());
}

int Levels::lane() const {
  return (map.position_of(rank) - here.first - first_lane_at(node) + here.size()) % here.size();
}

int Levels::lanes_for(std::int64_t bytes) const {
  const std::int64_t lanes = std::min<std::int64_t>(map.fewest_on_a_node(), bytes / limits.lane_bytes);
  return lanes * limits.ranks_per_lane >= map.most_on_a_node() ? static_cast<int>(lanes) : 1;
}

int Levels::server_on(int other_node) const {
  const Range there = map.on_node(other_node);
  const int distance = (map.position_of(rank) - there.first + map.ranks()) % map.ranks();
  return map.rank_at(there.first + distance % there.size());
}

std::vector<int> Levels::served_by(int server) const {
  std::vector<int> served;
  for (int distance = map.position_of(server) - here.first; distance < map.ranks(); distance += here.size()) {
    served.push_back(map.rank_at((here.first + distance) % map.ranks()));
  }
  return served;
}

Branches Levels::among(Range positions, int top, std::int64_t bytes) const {
  const int base = positions.first;
  return branches_of(
      map.position_of(rank) - base, positions.size(), map.position_of(top) - base,
      bytes <= limits.wide_tree_bytes ? limits.node_radix : 2, [&](int member) { return map.rank_at(base + member); },
      [&](Range group) {
        return Range{base + group.first, base + group.end};
      });
}

Branches Levels::across_nodes(std::int64_t bytes) const {
  return branches_of(
      node, map.nodes(), map.node_of(root_), bytes <= limits.wide_tree_bytes ? limits.network_radix : 2,
      [&](int member) { return leader(member, lane()); },
      [&](Range group) { return map.on_nodes(group.first, group.end); });
}

void Levels::pass_down(const Branches& tree, const Buffer& data) const {
  if (tree.parent) {
    steps.receive(*tree.parent, data);
    steps.fence();
  }
  tree.for_each_child_downward([&](const auto& child) { steps.send(child.rank, data); });
}

}  // namespace encore::mpi
