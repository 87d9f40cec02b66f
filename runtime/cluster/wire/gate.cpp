#include "runtime/cluster/wire/gate.hpp"

#include <cerrno>

#include "runtime/cluster/wire/sockets.hpp"
#include "support/error.hpp"

namespace encore::cluster {
namespace {

constexpr auto time_to_prove = std::chrono::seconds(30);
constexpr std::size_t most_strangers = 128;

}  // namespace

Gate::Gate(agent::EventLoop& loop, const std::string& address, const agent::Secret& secret, std::size_t expected)
    : loop_(loop),
      secret_(secret),
      most_callers_(expected + most_strangers),
      listener_(listen_on(address)),
      watch_(loop, listener_.get(), [this] { take_call(); }),
      expiry_(loop, [] {}) {}

std::uint16_t Gate::port() const { return own_end(listener_).port; }

/// One for each turn of the loop, so a caller has many turns to prove itself before a flood can push it out.
void Gate::take_call() {
  Descriptor socket = accept_from(listener_);
  const bool is_short = !socket && (errno == EMFILE || errno == ENFILE);
  if (is_short && callers_.empty()) fail_system("cannot take a connection");
  if (is_short || (socket && callers_.size() >= most_callers_)) callers_.pop_front();
  if (!socket) return;
  callers_.push_back({std::make_unique<Link>(loop_, std::move(socket), secret_, Link::Role::callee),
                      agent::Clock::now() + time_to_prove});
  callers_.back().link->look_again();
}

std::vector<Gate::Guest> Gate::admit() {
  std::vector<Guest> guests;
  if (callers_.empty()) return guests;
  const auto now = agent::Clock::now();
  for (Caller& caller : callers_) {
    const std::optional<Frame> frame = caller.link->receive();
    caller.link->flush();
    if (frame) guests.push_back({decode<Intro>(frame->bytes), std::move(caller.link)});
  }
  callers_.remove_if(
      [now](const Caller& each) { return !each.link || each.link->is_closed() || each.deadline <= now; });
  if (!callers_.empty()) expiry_.start(callers_.front().deadline - now);
  return guests;
}

}  // namespace encore::cluster
