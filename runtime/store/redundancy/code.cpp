#include "runtime/store/redundancy/code.hpp"

#include <iterator>
#include <utility>

#include "support/error.hpp"

namespace encore::store {
namespace redundancy {

Code::Code(protocol::Roster roster) : roster_(std::move(roster)) {
  for (const protocol::Loss& loss : roster_.losses()) {
    const int seat = first_seat_of(loss.node);
    if (seat == no_seat) continue;
    if (loss.moves.empty() || first_seat_of(loss.moves.front().node) != no_seat) {
      gaps_.insert(seat);
    } else {
      heirs_[seat] = loss.moves.front().node;
      inherited_[loss.moves.front().node] = seat;
    }
  }
}

int Code::first_seat_of(int node) const {
  if (!roster_.layout().residents(node).empty()) return roster_.layout().seat_of(node);
  const auto found = inherited_.find(node);
  return found != inherited_.end() ? found->second : no_seat;
}

int Code::node_in(int seat) const {
  for (const int gap : gaps_) seat += gap <= seat ? 1 : 0;
  const auto heir = heirs_.find(seat);
  return heir != heirs_.end() ? heir->second : roster_.layout().ring()[seat];
}

int Code::seat_of(int node) const {
  const int seat = roster_.is_lost(node) ? no_seat : first_seat_of(node);
  return seat - static_cast<int>(std::distance(gaps_.begin(), gaps_.lower_bound(seat)));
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
