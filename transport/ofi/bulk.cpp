#include "transport/ofi/bulk.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/text.hpp"
#include "transport/ofi/sockets.hpp"

namespace encore::ofi {

bool Bulk::open() {
  constexpr std::uint64_t least_tag_mask = UINT32_MAX;  // shorter tags could be guessed, or could meet by chance
  if (std::exchange(may_open_, false) && station_.provider->limits().tag_mask >= least_tag_mask) {
    try {
      port_ = station_.provider->open_port();
    } catch (const Error&) {
      // A process may be allowed only one endpoint. Packets do the same work, more slowly.
    }
  }
  return port_ != nullptr;
}

Bulk::Held* Bulk::enrol(std::uint64_t id, ProcessId peer, std::span<std::byte> buffer, Access access) {
  constexpr std::size_t most_bytes = INT32_MAX;  // more is seldom tried on a provider, whatever it claims
  if (buffer.size() > std::min(station_.provider->limits().message_bytes, most_bytes) || !open()) return nullptr;
  const std::optional<Region> region = port_->enrol(buffer, access);
  return region ? &(held_[id] = {{}, id, peer, access, *region, buffer, {}, 0}) : nullptr;
}

bool Bulk::hold(std::uint64_t id, ProcessId peer, std::span<std::byte> data) {
  return enrol(id, peer, data, Access::send) != nullptr;
}

void Bulk::let_go(std::uint64_t id) {
  if (const auto held = held_.extract(id)) port_->release(held.mapped().region);
}

std::optional<Ticket> Bulk::receive(std::uint64_t id, ProcessId peer, std::span<std::byte> room) {
  Held* held = enrol(id, peer, room, Access::receive);
  if (held == nullptr) return std::nullopt;
  const std::array<std::uint64_t, 3> unique{static_cast<std::uint64_t>(self_), number(generation_), tickets_++};
  Ticket ticket{station_.seal.of(std::as_bytes(std::span(unique))) & station_.provider->limits().tag_mask, 0, {}};
  ticket.port_bytes = port_->name().copy(ticket.port.data(), ticket.port.size());
  if (port_->receive(*held, room, held->region, ticket.tag) != 0) {
    let_go(id);
    return std::nullopt;
  }
  ++under_way_;
  return ticket;
}

void Bulk::send(std::uint64_t id, const Ticket& ticket) {
  Held& held = held_.at(id);
  std::string& name = partners_[held.peer].port;
  name.assign(ticket.port.data(), std::min(ticket.port_bytes, ticket.port.size()));
  const std::optional<Address> to = port_->resolve(name);
  if (!to) troubles_.end_job(text("libfabric does not accept the second address of rank ", held.peer));
  held.to = *to;
  held.tag = ticket.tag;
  ++under_way_;
  if (!post(held)) backlog_.push_back(&held);
}

bool Bulk::post(Held& held) {
  Partner& partner = partners_[held.peer];
  if (!partner.backoff.is_due()) return false;
  if (const int error = port_->send(held, held.buffer, held.region, held.to, held.tag); error != 0) {
    partner.backoff.begin_or_extend();
    if (error != Port::busy || (partner.in_flight == 0 && in_flight_ < station_.provider->limits().sends)) {
      troubles_.report(held.peer, Troubles::Kind::bulk_refused,
                       error == Port::busy ? "it accepts no connection" : station_.provider->explain(error));
    }
    return false;
  }
  ++partner.in_flight;
  ++in_flight_;
  if (std::exchange(partner.backoff, {}).is_waiting()) troubles_.withdraw(held.peer, Troubles::Kind::bulk_refused);
  return true;
}

void Bulk::complete(const Completion& completion) {
  const Held& held = static_cast<Held&>(*completion.operation);
  Partner& partner = partners_[held.peer];
  if (!std::exchange(partner.is_connected, true)) keep_watched_from_children(port_->descriptor());
  --under_way_;
  if (held.access == Access::send) {
    --partner.in_flight;
    --in_flight_;
  }
  if (completion.error != 0) {
    troubles_.report(held.peer, Troubles::Kind::loss, station_.provider->explain(completion.error));
  } else if (held.access == Access::receive && completion.bytes != held.buffer.size()) {
    troubles_.report(held.peer, Troubles::Kind::loss, "a message from it was cut short");
  } else {
    finished_.push_back(held.id);
    let_go(finished_.back());
  }
}

bool Bulk::pump() {
  if (!port_) return false;
  std::array<Completion, 32> room;
  const std::span<Completion> completions = port_->poll(room);
  for (const Completion& completion : completions) complete(completion);
  return std::erase_if(backlog_, [this](Held* held) { return post(*held); }) > 0 || !completions.empty();
}

std::optional<std::uint64_t> Bulk::take_finished() {
  if (finished_.empty()) return std::nullopt;
  const std::uint64_t id = finished_.front();
  finished_.pop_front();
  return id;
}

std::optional<Clock::duration> Bulk::retry_pause() const {
  if (backlog_.empty()) return std::nullopt;
  Clock::duration pause = Backoff::longest;
  for (const Held* held : backlog_) pause = std::min(pause, partners_.at(held->peer).backoff.pause());
  return pause;
}

void Bulk::weigh(const ReachSurvey& survey) {
  for (const auto& [peer, partner] : partners_) {
    if (partner.port.empty()) continue;
    troubles_.weigh(peer, survey.of(partner.port), Troubles::Kind::bulk_refused, Troubles::Kind::bulk_unanswered);
  }
}

void Bulk::abandon() {
  port_.reset();
  may_open_ = false;
  held_.clear();
  partners_.clear();
  backlog_.clear();
  finished_.clear();
  under_way_ = in_flight_ = 0;
}

void Bulk::restart(Generation generation) {
  abandon();
  generation_ = generation;
  may_open_ = true;
}

}  // namespace encore::ofi
