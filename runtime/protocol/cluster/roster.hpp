// Which nodes a job has, which ranks each runs, and the tree that they form. The coordinator decides each loss, and
// every node that applies the same losses has the same roster. Beyond the shared layout, its size is that of the
// losses.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <vector>

namespace encore::protocol {

/// The job at its launch. A node with no rank is a spare.
class Layout {
 public:
  /// `homes` has each rank's node.
  Layout(std::vector<int> homes, int nodes, int fanout);

  [[nodiscard]] int ranks() const { return static_cast<int>(homes_.size()); }
  [[nodiscard]] int nodes() const { return static_cast<int>(residents_.size()); }
  /// The most children in the tree.
  [[nodiscard]] int fanout() const { return fanout_; }
  [[nodiscard]] const std::vector<int>& homes() const { return homes_; }
  [[nodiscard]] const std::vector<int>& residents(int node) const { return residents_[node]; }
  /// All nodes, those with the fewest residents first.
  [[nodiscard]] const std::vector<int>& by_load() const { return by_load_; }
  /// The nodes with residents: first those with even numbers, since neighbours by number often fail together.
  [[nodiscard]] const std::vector<int>& ring() const { return ring_; }
  /// Where the ring has that node, which is no spare.
  [[nodiscard]] int seat_of(int node) const { return seats_[node]; }

 private:
  std::vector<int> homes_;
  std::vector<std::vector<int>> residents_;
  std::vector<int> by_load_;
  std::vector<int> ring_;
  std::vector<int> seats_;  // by node
  int fanout_;
};

struct Move {
  int rank = 0;
  int node = 0;

  friend bool operator==(const Move&, const Move&) = default;
};

struct Loss {
  int node = 0;
  std::vector<Move> moves;  // of all its ranks

  friend bool operator==(const Loss&, const Loss&) = default;
};

class Roster {
 public:
  /// The root of the tree, which is no node.
  static constexpr int coordinator = -1;

  explicit Roster(std::shared_ptr<const Layout> layout) : layout_(std::move(layout)) {}

  /// Moves all ranks of `node` to the first spare, or else each to the node that then has the fewest. Another node
  /// must be alive.
  [[nodiscard]] Loss plan_loss(int node) const;
  void apply(const Loss& loss);
  /// As it was after that many losses.
  [[nodiscard]] Roster as_of(std::size_t losses) const;

  [[nodiscard]] const Layout& layout() const { return *layout_; }
  [[nodiscard]] const std::vector<Loss>& losses() const { return losses_; }
  [[nodiscard]] int nodes_alive() const { return layout_->nodes() - static_cast<int>(losses_.size()); }
  [[nodiscard]] bool is_lost(int node) const { return lost_.contains(node); }
  [[nodiscard]] int node_of(int rank) const;
  /// In the order of their coming, so a rank's index is its slot, and stays that.
  [[nodiscard]] std::vector<int> ranks_on(int node) const;
  /// Those that run ranks, in ascending order.
  [[nodiscard]] std::vector<int> working_nodes() const;

  // Every node that is alive is in the tree. The last takes the place of one that is lost, so few links change.

  [[nodiscard]] int parent(int node) const;
  [[nodiscard]] std::vector<int> children(int node) const;

 private:
  [[nodiscard]] int position_of(int node) const;
  [[nodiscard]] int node_at(int position) const;

  std::shared_ptr<const Layout> layout_;
  std::vector<Loss> losses_;
  std::set<int> lost_;
  std::map<int, int> moved_;                // rank to node
  std::map<int, std::vector<int>> guests_;  // node to ranks
  std::map<int, int> positions_;            // node to position, where they differ
  std::map<int, int> occupants_;            // and back
};

}  // namespace encore::protocol
