#include "runtime/store/redundancy/code.hpp"

#include <algorithm>
#include <utility>

#include "support/error.hpp"

namespace encore::store {
namespace redundancy {

Code::Code(protocol::Roster roster) : roster_(std::move(roster)), seats_(roster_.layout().nodes(), no_seat) {
  const protocol::Layout& layout = roster_.layout();
  std::vector<bool> has_worked(layout.nodes());
  for (const int first : {0, 1}) {
    for (int node = first; node < layout.nodes(); node += 2) {
      has_worked[node] = !layout.residents(node).empty();
      if (has_worked[node]) ring_.push_back(node);
    }
  }
  for (const protocol::Loss& loss : roster_.losses()) {
    if (!has_worked[loss.node]) continue;
    auto seat = ring_.erase(std::find(ring_.begin(), ring_.end(), loss.node));
    for (const protocol::Move move : loss.moves) {
      if (!has_worked[move.node]) seat = ring_.insert(seat, move.node);
      has_worked[move.node] = true;
    }
  }
  for (int seat = 0; seat < seats(); ++seat) seats_[ring_[seat]] = seat;
}

std::shared_ptr<const Code> Code::create(Redundancy redundancy, protocol::Roster roster) {
  if (redundancy.kind != Redundancy::Kind::reed_solomon) {
    return partner_code(std::move(roster), redundancy.kind == Redundancy::Kind::partner);
  }
  if (redundancy.parities < 1 || redundancy.parities > Redundancy::max_parities) {
    fail(ErrorClass::arg, "rs:K takes a K from 1 to ", Redundancy::max_parities, ", not ", redundancy.parities);
  }
  return reed_solomon_code(std::move(roster), redundancy.parities);
}

}  // namespace redundancy

bool covers(Redundancy redundancy, const protocol::Roster& then, const protocol::Roster& now) {
  return redundancy::Code::create(redundancy, then)->survives(now);
}

}  // namespace encore::store
