#include "runtime/protocol/cluster/roster.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "support/error.hpp"

namespace encore::protocol {
namespace {

int find_or(const std::map<int, int>& map, int key, int otherwise) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : otherwise;
}

}  // namespace

Layout::Layout(std::vector<int> homes, int nodes, int fanout)
    : homes_(std::move(homes)), residents_(nodes), by_load_(nodes), seats_(nodes), fanout_(fanout) {
  for (int rank = 0; rank < ranks(); ++rank) residents_.at(homes_[rank]).push_back(rank);
  std::iota(by_load_.begin(), by_load_.end(), 0);
  std::sort(by_load_.begin(), by_load_.end(),
            [this](int a, int b) { return std::pair(residents_[a].size(), a) < std::pair(residents_[b].size(), b); });
  for (const int first : {0, 1}) {
    for (int node = first; node < nodes; node += 2) {
      seats_[node] = static_cast<int>(ring_.size());
      if (!residents_[node].empty()) ring_.push_back(node);
    }
  }
}

Loss Roster::plan_loss(int node) const {
  Loss loss{node, {}};
  std::vector<int> ranks = ranks_on(node);
  std::set<std::pair<std::size_t, int>> loads;
  // Of the nodes with no guest, only the least loaded can get a rank.
  for (const int other : layout_->by_load()) {
    if (loads.size() > ranks.size()) break;
    if (other != node && !is_lost(other) && !guests_.contains(other))
      loads.emplace(layout_->residents(other).size(), other);
  }
  for (const auto& [other, guests] : guests_) {
    if (other != node) loads.emplace(layout_->residents(other).size() + guests.size(), other);
  }
  invariant(!loads.empty(), "a node's ranks have somewhere to go");
  const bool has_spare = loads.begin()->first == 0;
  std::sort(ranks.begin(), ranks.end());
  for (const int rank : ranks) {
    const auto [load, host] = *loads.begin();
    loss.moves.push_back({rank, host});
    if (has_spare) continue;
    loads.erase(loads.begin());
    loads.emplace(load + 1, host);
  }
  return loss;
}

void Roster::apply(const Loss& loss) {
  const int position = position_of(loss.node);
  const int last = node_at(nodes_alive() - 1);
  positions_[last] = position;
  occupants_[position] = last;
  lost_.insert(loss.node);
  guests_.erase(loss.node);
  for (const Move move : loss.moves) {
    moved_[move.rank] = move.node;
    guests_[move.node].push_back(move.rank);
  }
  losses_.push_back(loss);
}

Roster Roster::as_of(std::size_t losses) const {
  Roster earlier(layout_);
  for (const Loss& loss : std::span(losses_).first(losses)) earlier.apply(loss);
  return earlier;
}

int Roster::node_of(int rank) const { return find_or(moved_, rank, layout_->homes()[rank]); }

std::vector<int> Roster::ranks_on(int node) const {
  if (is_lost(node)) return {};
  std::vector<int> ranks = layout_->residents(node);
  if (const auto guests = guests_.find(node); guests != guests_.end()) {
    ranks.insert(ranks.end(), guests->second.begin(), guests->second.end());
  }
  return ranks;
}

std::vector<int> Roster::working_nodes() const {
  std::vector<int> nodes;
  for (int node = 0; node < layout_->nodes(); ++node) {
    if (!is_lost(node) && (!layout_->residents(node).empty() || guests_.contains(node))) nodes.push_back(node);
  }
  return nodes;
}

int Roster::position_of(int node) const { return find_or(positions_, node, node); }
int Roster::node_at(int position) const { return find_or(occupants_, position, position); }

int Roster::parent(int node) const {
  const int above = position_of(node) / layout_->fanout() - 1;
  return above < 0 ? coordinator : node_at(above);
}

std::vector<int> Roster::children(int node) const {
  const std::int64_t first = node == coordinator ? 0 : std::int64_t{position_of(node) + 1} * layout_->fanout();
  std::vector<int> nodes;
  for (auto position = first; position < std::min<std::int64_t>(first + layout_->fanout(), nodes_alive()); ++position) {
    nodes.push_back(node_at(static_cast<int>(position)));
  }
  return nodes;
}

}  // namespace encore::protocol
