// Each node's images are copied to the next node in the ring. A share is one rank's image, and has that rank's number.
#include <utility>

#include "runtime/store/redundancy/code.hpp"

namespace encore::store::redundancy {
namespace {

class PartnerCode final : public Code {
 public:
  PartnerCode(protocol::Roster roster, bool is_copied)
      : Code(std::move(roster)), is_copied_(is_copied && seats() > 1) {}

  [[nodiscard]] std::vector<int> holders(int owner) const override { return beside(owner, 1); }
  [[nodiscard]] std::vector<int> owners(int holder) const override { return beside(holder, seats() - 1); }

  [[nodiscard]] std::vector<Term> parcel(int /*owner*/, int /*holder*/, const Manifest& manifest) const override {
    std::vector<Term> terms;
    std::uint64_t offset = 0;
    for (const Entry& entry : manifest) {
      if (entry.is_held == 0) terms.push_back({entry.rank, offset, entry.bytes});
      offset += entry.bytes;
    }
    return terms;
  }

  [[nodiscard]] bool holds(int node, int share) const override { return has_copy(node, share); }
  [[nodiscard]] bool has_copy(int node, int rank) const override {
    return is_copied_ && partner_of(roster().node_of(rank)) == node;
  }

  [[nodiscard]] bool survives(const protocol::Roster& now) const override {
    for (const protocol::Loss& loss : now.losses()) {
      if (seat_of(loss.node) != no_seat && (!is_copied_ || now.is_lost(partner_of(loss.node)))) return false;
    }
    return true;
  }

  [[nodiscard]] Recipe recipe(int owner, const Manifest& manifest, std::uint64_t offset,
                              const protocol::Roster& /*now*/) const override {
    auto entry = manifest.begin();
    for (; offset >= entry->bytes; ++entry) offset -= entry->bytes;
    return {entry->rank, offset, entry->bytes - offset, {{partner_of(owner)}}};
  }

  [[nodiscard]] std::optional<Term> own_term(int /*node*/, int /*share*/, const Manifest& /*manifest*/) const override {
    return std::nullopt;
  }

 private:
  [[nodiscard]] int partner_of(int node) const { return node_in((seat_of(node) + 1) % seats()); }

  [[nodiscard]] std::vector<int> beside(int node, int steps) const {
    if (!is_copied_ || seat_of(node) == no_seat) return {};
    return {node_in((seat_of(node) + steps) % seats())};
  }

  bool is_copied_;
};

}  // namespace

std::shared_ptr<const Code> partner_code(protocol::Roster roster, bool is_copied) {
  return std::make_shared<PartnerCode>(std::move(roster), is_copied);
}

}  // namespace encore::store::redundancy
