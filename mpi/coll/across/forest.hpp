// A partial result of a reduction: the totals of the largest subtrees of the bracketing that some ranks fill.
//
// Uniting two forests combines only subtrees that are siblings, so forests may be united in any order and at any rank,
// and the total has the same bits. Ranks that fill one aligned block have a forest of one tree. So have any ranks under
// an exact operation, whose bits no order changes.
#pragma once

#include <optional>
#include <vector>

#include "mpi/coll/across/bundles.hpp"

namespace encore::mpi {

class Forest {
 public:
  /// Of this rank alone. `input` is only read.
  Forest(const Levels& levels, const Reduction& reduction, const Buffer& input);

  /// Lists one of `parts` of each tree for sending.
  void list(Bundles& bundles, int part = 0, int parts = 1) const;
  /// Forgets all but one of `parts` of each tree.
  void narrow(int part, int parts);
  /// Lists room for the forest of `positions`, which are next to those that this one has or expects.
  void expect(Bundles& bundles, Range positions);
  /// Unites what has arrived. If that is everything, the total goes to `result`, which may be the input.
  void unite(const std::optional<Buffer>& result);

  /// Once there is only one tree.
  [[nodiscard]] const Buffer& total() const { return trees_.front().total; }

 private:
  struct Tree {
    Range members;  // ranks, or positions under an exact operation
    Buffer total;
    bool is_scratch;
  };

  [[nodiscard]] bool are_siblings(Range left, Range right) const;
  Tree join(const Tree& left, const Tree& right, const std::optional<Buffer>& result);

  const Levels& levels_;
  const Reduction& reduction_;
  std::vector<Tree> trees_;
};

}  // namespace encore::mpi
