// The collectives across nodes that move data without combining it.
#include "mpi/coll/across/bundles.hpp"
#include "mpi/coll/across/plans.hpp"
#include "mpi/coll/plans.hpp"

namespace encore::mpi {
namespace {

/// The root's tree over the nodes, with each node's own tree below its leader.
Branches both_levels(const Levels& levels, std::int64_t bytes) {
  Branches tree = levels.within_node(bytes);
  if (tree.parent) return tree;
  Branches upper = levels.across_nodes(bytes);
  upper.children.insert(upper.children.begin(), tree.children.begin(), tree.children.end());
  return upper;
}

/// Adds `member`'s neighbours in a tree for a stream of segments. In a chain each member sends the data once, and in a
/// binary tree twice. The chain is faster if the stream is long enough to fill it.
template <typename RankOf>
void add_relay(Branches& tree, int member, int members, std::int64_t segments, RankOf rank_of) {
  const int fan = segments >= members ? 1 : 2;
  if (member > 0) tree.parent = rank_of((member - 1) / fan);
  for (int child = member * fan + 1; child <= member * fan + fan && child < members; ++child) {
    tree.children.push_back({rank_of(child), {}, false});
  }
}

void broadcast_in_segments(const Levels& levels, const Broadcast& call, int segments) {
  Steps& steps = levels.steps;
  const int nodes = levels.map.nodes();
  const int source = levels.map.node_of(call.root);
  Branches tree{};
  if (levels.lane() == 0) {
    add_relay(tree, (levels.node - source + nodes) % nodes, nodes, segments,
              [&](int member) { return levels.leader((source + member) % nodes); });
  }
  add_relay(tree, levels.lane(), levels.here.size(), segments,
            [&](int lane) { return levels.leader(levels.node, lane); });

  // Ranks may describe the data by different types, so only its bytes can be divided alike.
  const bool is_dense = call.data.type->is_dense();
  const Buffer in_place = byte_buffer(dense_data(call.data), call.data.bytes());
  const Buffer stream = is_dense ? in_place : steps.scratch(in_place);
  if (!is_dense && !tree.parent) steps.copy(call.data, stream);
  const int earlier = steps.transfers();
  for (int index = 0; tree.parent && index < segments; ++index) {
    steps.receive(*tree.parent, part_of(stream, index, segments));
  }
  for (int index = 0; index < segments; ++index) {
    if (tree.parent) steps.wait_for(earlier + index + 1);
    for (const Branches::Child& child : tree.children) steps.send(child.rank, part_of(stream, index, segments));
  }
  if (!is_dense && tree.parent) steps.copy(stream, call.data);
}

/// The blocks of a gather or scatter that pass through this rank, packed in the order of their positions.
struct Relay {
  Relay(const Levels& levels, std::int64_t bytes)
      : tree(both_levels(levels, bytes)),
        block_bytes(bytes),
        blocks(levels.steps.scratch(byte_buffer(nullptr, bytes * tree.positions.size()))) {}

  [[nodiscard]] Buffer at(Range positions) const {
    return Items{(positions.first - tree.positions.first) * block_bytes, positions.size() * block_bytes}.of(blocks);
  }
  [[nodiscard]] Buffer at(int position) const { return at({position, position + 1}); }

  Branches tree;
  std::int64_t block_bytes;
  Buffer blocks;
};

/// The size of each block if a tree pays. Large blocks go straight, and so cross the network once.
template <typename Call>
std::optional<std::int64_t> relayed_bytes(const Levels& levels, const Call& call) {
  if (!call.has_equal_blocks) return std::nullopt;
  const std::int64_t bytes = (levels.rank == call.root ? call.all[call.root] : *call.mine).bytes();
  return bytes > 0 && bytes <= levels.limits.relayed_bytes ? std::optional(bytes) : std::nullopt;
}

/// The blocks of an allgather, each of which belongs to a lane.
struct LaneBlocks {
  const Levels& levels;
  const Blocks& all;
  int lanes;

  /// Lists a lane's blocks on `count` nodes from `first` on, round the ring of nodes.
  void list(Bundles& bundles, int lane, int first, int count) const {
    for (int node = first; node < first + count; ++node) {
      const Range there = levels.map.on_node(node % levels.map.nodes());
      for (int at = there.first + lane; at < there.end; at += lanes) bundles.add(all[levels.map.rank_at(at)]);
    }
  }
};

// In each step a leader doubles the run of nodes whose blocks it has, so every block reaches it once.
void gather_among_leaders(const LaneBlocks& blocks, Bundles& bundles) {
  const Levels& levels = blocks.levels;
  const int nodes = levels.map.nodes();
  for (int held = 1; held < nodes; held *= 2) {
    const int count = std::min(held, nodes - held);
    blocks.list(bundles, levels.lane(), levels.node, count);
    bundles.send(levels.leader((levels.node - held + nodes) % nodes, levels.lane()));
    blocks.list(bundles, levels.lane(), levels.node + held, count);
    bundles.receive(levels.leader((levels.node + held) % nodes, levels.lane()));
    bundles.finish();
  }
}

void share_lanes(const LaneBlocks& blocks, Bundles& bundles) {
  const Levels& levels = blocks.levels;
  if (levels.lane() < blocks.lanes) {
    blocks.list(bundles, levels.lane(), 0, levels.map.nodes());
    bundles.pack();
    levels.for_each_neighbour([&](int rank) { bundles.send_packed(rank); });
  }
  for (int lane = 0; lane < blocks.lanes; ++lane) {
    if (lane == levels.lane()) continue;
    blocks.list(bundles, lane, 0, levels.map.nodes());
    bundles.receive(levels.leader(levels.node, lane));
  }
  bundles.finish();
}

void share_down(const Branches& tree, const Levels& levels, const Blocks& all, Bundles& bundles) {
  const auto list_all = [&] {
    for (int rank = 0; rank < levels.map.ranks(); ++rank) bundles.add(all[rank]);
  };
  if (tree.parent) {
    list_all();
    bundles.receive(*tree.parent);
    bundles.finish();
  }
  if (tree.children.empty()) return;
  list_all();
  bundles.pack();
  tree.for_each_child_downward([&](const auto& child) { bundles.send_packed(child.rank); });
}

}  // namespace

void plan(const Levels& levels, const Barrier& /*call*/) {
  Steps& steps = levels.steps;
  const Buffer nothing = byte_buffer(nullptr, 0);
  const Branches tree = levels.within_node(0);
  for (const Branches::Child& child : tree.children) steps.receive(child.rank, nothing);
  steps.fence();
  if (tree.parent) steps.send(*tree.parent, nothing);
  const int nodes = levels.map.nodes();
  for (int distance = 1; !tree.parent && distance < nodes; distance *= 2) {
    steps.send(levels.leader((levels.node + distance) % nodes), nothing);
    steps.receive(levels.leader((levels.node - distance + nodes) % nodes), nothing);
    steps.fence();
  }
  levels.pass_down(tree, nothing);
}

void plan(const Levels& levels, const Broadcast& call) {
  const std::int64_t bytes = call.data.bytes();
  const std::int64_t segments = std::min(bytes / levels.limits.segment_bytes, levels.limits.most_segments);
  if (segments > 1 && levels.map.ranks() > 2) return broadcast_in_segments(levels, call, static_cast<int>(segments));
  levels.pass_down(both_levels(levels, bytes), call.data);
}

void plan(const Levels& levels, const Gather& call) {
  Steps& steps = levels.steps;
  const std::optional<std::int64_t> bytes = relayed_bytes(levels, call);
  if (!bytes) return plan(steps, call);
  const Relay relay(levels, *bytes);
  for (const Branches::Child& child : relay.tree.children) steps.receive(child.rank, relay.at(child.positions));
  steps.fence();
  if (relay.tree.parent) {
    steps.copy(*call.mine, relay.at(levels.map.position_of(levels.rank)));
    return steps.send(*relay.tree.parent, relay.blocks);
  }
  for (int rank = 0; rank < steps.size(); ++rank) {
    if (rank != call.root) steps.copy(relay.at(levels.map.position_of(rank)), call.all[rank]);
  }
  if (call.mine) steps.copy(*call.mine, call.all[call.root]);
}

void plan(const Levels& levels, const Scatter& call) {
  Steps& steps = levels.steps;
  const std::optional<std::int64_t> bytes = relayed_bytes(levels, call);
  if (!bytes) return plan(steps, call);
  const Relay relay(levels, *bytes);
  if (relay.tree.parent) {
    steps.receive(*relay.tree.parent, relay.blocks);
    steps.fence();
  } else {
    for (int rank = 0; rank < steps.size(); ++rank) steps.copy(call.all[rank], relay.at(levels.map.position_of(rank)));
  }
  relay.tree.for_each_child_downward([&](const auto& child) { steps.send(child.rank, relay.at(child.positions)); });
  if (call.mine) steps.copy(relay.at(levels.map.position_of(levels.rank)), *call.mine);
}

void plan(const Levels& levels, const Allgather& call) {
  Steps& steps = levels.steps;
  std::int64_t total = 0;
  for (int rank = 0; rank < steps.size(); ++rank) total += call.all[rank].bytes();
  const LaneBlocks blocks{levels, call.all, levels.lanes_for(total)};
  if (call.mine) steps.copy(*call.mine, call.all[levels.rank]);
  Bundles bundles(levels);
  const int lane = levels.lane();
  if (lane >= blocks.lanes) {
    steps.send(levels.leader(levels.node, lane % blocks.lanes), call.all[levels.rank]);
    steps.fence();
  } else {
    for (int at = levels.here.first + lane + blocks.lanes; at < levels.here.end; at += blocks.lanes) {
      steps.receive(levels.map.rank_at(at), call.all[levels.map.rank_at(at)]);
    }
    steps.fence();
    gather_among_leaders(blocks, bundles);
  }
  if (blocks.lanes > 1) return share_lanes(blocks, bundles);
  share_down(levels.within_node(total), levels, call.all, bundles);
}

// Every block must cross the network anyway. Small ones go in one message from each node to each rank.
void plan(const Levels& levels, const Alltoall& call) {
  Steps& steps = levels.steps;
  const NodeMap& map = levels.map;
  const std::int64_t bytes = call.incoming[0].bytes();
  if (!call.incoming.is_regular() || bytes == 0 || bytes > levels.limits.relayed_bytes || map.most_on_a_node() == 1) {
    return plan(steps, call);
  }
  const Blocks& outgoing = call.outgoing ? *call.outgoing : call.incoming;
  const std::vector<int> served = levels.served_by(levels.rank);
  const int rows = static_cast<int>(served.size());
  const Buffer table = steps.scratch(byte_buffer(nullptr, bytes * levels.here.size() * rows));
  const auto cell = [&](int row, int source) {
    return part_of(part_of(table, row, rows), map.position_of(source) - levels.here.first, levels.here.size());
  };
  Bundles bundles(levels);
  levels.for_each_neighbour([&](int neighbour) {
    for (const int destination : levels.served_by(neighbour)) bundles.add(outgoing[destination]);
    bundles.send(neighbour);
    for (int row = 0; row < rows; ++row) bundles.add(cell(row, neighbour));
    bundles.receive(neighbour);
  });
  for (int row = 0; row < rows; ++row) steps.copy(outgoing[served[row]], cell(row, levels.rank));
  bundles.finish();

  for (int row = 0; row < rows; ++row) {
    for (int at = levels.here.first; at < levels.here.end; ++at) {
      const int source = map.rank_at(at);
      if (row == 0) steps.copy(cell(0, source), call.incoming[source]);
      if (row > 0) bundles.add(cell(row, source));
    }
    if (row > 0) bundles.send(served[row]);
  }
  for (int node = 0; node < map.nodes(); ++node) {
    if (node == levels.node) continue;
    const Range there = map.on_node(node);
    for (int at = there.first; at < there.end; ++at) bundles.add(call.incoming[map.rank_at(at)]);
    bundles.receive(levels.server_on(node));
  }
  bundles.finish();
}

}  // namespace encore::mpi
