// Reed-Solomon across a group of G nodes, of which K may be lost. The group has G stripes, and a share has its stripe's
// number. Member m has place (m - s) mod G in stripe s. The first G - K places are data: each node cuts its own stream
// into that many lanes, so it needs no other node's size, and gives lane p to the stripe in which it has place p. The
// other places hold parity, which is as long as the stripe's longest lane.
#include <isa-l/erasure_code.h>

#include <algorithm>
#include <map>
#include <utility>

#include "runtime/store/redundancy/code.hpp"
#include "support/error.hpp"

namespace encore::store::redundancy {
namespace {

constexpr int least_group_size(int parities) { return std::max(8, 4 * parities); }
static_assert(2 * least_group_size(Redundancy::max_parities) <= 256, "each place is an element of GF(2^8)");

/// A Cauchy matrix, of which every square part can be inverted.
std::uint8_t cauchy(int parity_place, int data_place) { return ::gf_inv(parity_place ^ data_place); }

/// A run of seats.
struct Group {
  int first = 0;
  int size = 0;
  int lanes = 0;

  /// A seat's place in a stripe. Given a place, it is the stripe in which the seat has that place.
  [[nodiscard]] int turn(int seat, int stripe) const { return (seat - first - stripe + size) % size; }
  [[nodiscard]] int seat_at(int stripe, int place) const { return first + (stripe + place) % size; }
  [[nodiscard]] std::uint64_t lane_bytes(std::uint64_t total) const { return (total + lanes - 1) / lanes; }

  [[nodiscard]] Term lane(int seat, int place, std::uint64_t total) const {
    const std::uint64_t offset = std::min(total, place * lane_bytes(total));
    return {turn(seat, place), offset, std::min(lane_bytes(total), total - offset)};
  }
};

class ReedSolomonCode final : public Code {
 public:
  ReedSolomonCode(protocol::Roster roster, int parities)
      : Code(std::move(roster)), parities_(parities), groups_(std::max(1, seats() / least_group_size(parities))) {}

  [[nodiscard]] std::vector<int> holders(int owner) const override {
    if (seat_of(owner) == no_seat) return {};
    const Group group = group_of(owner);
    std::vector<int> others;
    for (int step = 1; step < group.size; ++step) {
      others.push_back(node_in(group.seat_at(seat_of(owner) - group.first, step)));
    }
    return others;
  }
  [[nodiscard]] std::vector<int> owners(int holder) const override { return holders(holder); }

  [[nodiscard]] std::vector<Term> parcel(int owner, int holder, const Manifest& manifest) const override {
    const Group group = group_of(owner);
    const std::uint64_t total = stream_bytes(manifest);
    std::vector<Term> terms;
    for (int row = group.lanes; row < group.size; ++row) {
      const int place = group.turn(seat_of(owner), group.turn(seat_of(holder), row));
      if (place >= group.lanes) continue;
      terms.push_back(group.lane(seat_of(owner), place, total));
      terms.back().factor = cauchy(row, place);
    }
    return terms;
  }

  [[nodiscard]] bool holds(int node, int share) const override {
    if (seat_of(node) == no_seat) return false;
    const Group group = group_of(node);
    return share < group.size && group.turn(seat_of(node), share) >= group.lanes;
  }
  [[nodiscard]] bool has_copy(int /*node*/, int /*rank*/) const override { return false; }

  [[nodiscard]] bool survives(const protocol::Roster& now) const override {
    std::map<int, int> lost;  // by a group's first seat
    for (const protocol::Loss& loss : now.losses()) {
      if (seat_of(loss.node) == no_seat) continue;
      const Group group = group_of(loss.node);
      if (++lost[group.first] > group.size - group.lanes) return false;
    }
    return true;
  }

  [[nodiscard]] Recipe recipe(int owner, const Manifest& manifest, std::uint64_t offset,
                              const protocol::Roster& now) const override {
    const Group group = group_of(owner);
    const std::uint64_t total = stream_bytes(manifest);
    const int place = static_cast<int>(offset / group.lane_bytes(total));
    const Term lane = group.lane(seat_of(owner), place, total);
    return {lane.share, offset - lane.offset, lane.offset + lane.bytes - offset, solve(group, lane.share, place, now)};
  }

  [[nodiscard]] std::optional<Term> own_term(int node, int share, const Manifest& manifest) const override {
    if (seat_of(node) == no_seat || share < 0 || share >= group_of(node).size || holds(node, share)) return {};
    const Group group = group_of(node);
    return group.lane(seat_of(node), group.turn(seat_of(node), share), stream_bytes(manifest));
  }

 private:
  /// The last groups have a seat more than the others.
  [[nodiscard]] Group group_of(int node) const {
    const int seat = seat_of(node);
    const int least = seats() / groups_;
    const int first_of_larger = (groups_ - seats() % groups_) * least;
    const int size = seat < first_of_larger ? least : least + 1;
    const int place = (seat < first_of_larger ? seat : seat - first_of_larger) % size;
    return {seat - place, size, std::max(1, size - parities_)};
  }

  /// As many parities as there are lost lanes give a square system, and one row of its inverse gives the wanted lane.
  [[nodiscard]] std::vector<Recipe::Source> solve(const Group& group, int stripe, int wanted,
                                                  const protocol::Roster& now) const {
    const auto node_at = [&](int place) { return node_in(group.seat_at(stripe, place)); };
    std::vector<int> lost{wanted};
    std::vector<int> known;
    std::vector<int> rows;
    for (int place = 0; place < group.size; ++place) {
      const bool is_lost = now.is_lost(node_at(place));
      if (place < group.lanes && place != wanted) (is_lost ? lost : known).push_back(place);
      if (place >= group.lanes && !is_lost && rows.size() < lost.size()) rows.push_back(place);
    }
    invariant(rows.size() == lost.size(), "a stripe that survives has a parity for each lost lane");
    std::vector<unsigned char> system;
    for (const int row : rows) {
      for (const int place : lost) system.push_back(cauchy(row, place));
    }
    std::vector<unsigned char> inverse(system.size());
    const int failure = ::gf_invert_matrix(system.data(), inverse.data(), static_cast<int>(rows.size()));
    invariant(failure == 0, "a Cauchy matrix has an inverse");

    std::vector<Recipe::Source> sources;
    sources.reserve(group.lanes);
    for (std::size_t index = 0; index < rows.size(); ++index) sources.push_back({node_at(rows[index]), inverse[index]});
    for (const int place : known) {
      std::uint8_t factor = 0;
      for (std::size_t index = 0; index < rows.size(); ++index) {
        factor ^= ::gf_mul(inverse[index], cauchy(rows[index], place));
      }
      sources.push_back({node_at(place), factor});
    }
    return sources;
  }

  int parities_;
  int groups_;
};

}  // namespace

std::shared_ptr<const Code> reed_solomon_code(protocol::Roster roster, int parities) {
  return std::make_shared<ReedSolomonCode>(std::move(roster), parities);
}

}  // namespace encore::store::redundancy
