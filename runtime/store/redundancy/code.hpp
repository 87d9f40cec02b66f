// A scheme's arithmetic under one roster: who holds what of whose stream, and how a lost stream is put together. It
// moves no byte. A share is a sum of multiples of stretches of streams; a plain copy is such a sum with one term.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "runtime/protocol/cluster/roster.hpp"
#include "runtime/store/redundancy/manifest.hpp"
#include "runtime/store/redundancy/scheme.hpp"

namespace encore::store::redundancy {

/// A stretch of a stream, and where it counts in a share, from that share's first byte.
struct Term {
  int share = 0;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::uint8_t factor = 1;
};

/// How to get `bytes` of a lost stream: the sum of the sources, each read from `offset`.
struct Recipe {
  struct Source {
    int node = 0;
    std::uint8_t factor = 1;
  };

  int share = 0;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
  std::vector<Source> sources;
};

class Code {
 public:
  static std::shared_ptr<const Code> create(Redundancy redundancy, protocol::Roster roster);

  explicit Code(protocol::Roster roster);
  virtual ~Code() = default;

  [[nodiscard]] const protocol::Roster& roster() const { return roster_; }

  /// The nodes to which `owner` sends a parcel, and those from which `holder` gets one. All have equally many.
  [[nodiscard]] virtual std::vector<int> holders(int owner) const = 0;
  [[nodiscard]] virtual std::vector<int> owners(int holder) const = 0;
  /// A parcel is these stretches end to end.
  [[nodiscard]] virtual std::vector<Term> parcel(int owner, int holder, const Manifest& manifest) const = 0;
  [[nodiscard]] virtual bool holds(int node, int share) const = 0;
  /// Whether the node's share with the rank's number is that rank's image.
  [[nodiscard]] virtual bool has_copy(int node, int rank) const = 0;

  [[nodiscard]] virtual bool survives(const protocol::Roster& now) const = 0;
  /// For what follows `offset`, which is within the owner's stream. It must survive.
  [[nodiscard]] virtual Recipe recipe(int owner, const Manifest& manifest, std::uint64_t offset,
                                      const protocol::Roster& now) const = 0;
  /// The stretch of its own stream that a node gives when a recipe asks it for a share that it does not hold.
  [[nodiscard]] virtual std::optional<Term> own_term(int node, int share, const Manifest& manifest) const = 0;

 protected:
  static constexpr int no_seat = -1;

  /// The working nodes stand in the layout's ring. A spare takes the seat of the node that it replaces, so that a loss
  /// changes little. With no spare, the ring closes up.
  [[nodiscard]] int seats() const { return static_cast<int>(roster_.layout().ring().size() - gaps_.size()); }
  [[nodiscard]] int node_in(int seat) const;
  [[nodiscard]] int seat_of(int node) const;

 private:
  /// In the layout's ring.
  [[nodiscard]] int first_seat_of(int node) const;

  // Only the changes are kept, so that a loss takes no time in proportion to the nodes. Seats are the layout's here.
  protocol::Roster roster_;
  std::set<int> gaps_;
  std::map<int, int> heirs_;      // seat to spare
  std::map<int, int> inherited_;  // and back
};

/// With `is_copied` false, or with one working node, it protects nothing.
std::shared_ptr<const Code> partner_code(protocol::Roster roster, bool is_copied);
std::shared_ptr<const Code> reed_solomon_code(protocol::Roster roster, int parities);

}  // namespace encore::store::redundancy
