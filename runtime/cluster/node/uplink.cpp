#include "runtime/cluster/node/uplink.hpp"

#include <algorithm>

#include "runtime/cluster/wire/sockets.hpp"
#include "support/error.hpp"

namespace encore::cluster {

std::unique_ptr<Link> call_mpirun(agent::EventLoop& loop, const Endpoint& mpirun, const agent::Secret& secret,
                                  Intro intro, agent::Clock::duration limit) {
  auto link = std::make_unique<Link>(loop, begin_connecting(mpirun), secret, Link::Role::caller);
  agent::Timer timer(loop, [] {});
  timer.start(limit);
  while (!link->is_proven()) {
    if (link->is_closed()) fail(ErrorClass::other, link->cause());
    if (!timer.is_running()) fail(ErrorClass::other, "no answer");
    link->flush();
    loop.wait();
    link->receive();
  }
  link->send(encode(intro));
  return link;
}

Uplink::Uplink(agent::EventLoop& loop, const Invitation& invitation) {
  constexpr std::chrono::milliseconds time_for_a_guess = std::chrono::seconds(4);  // two lost SYNs
  std::vector<std::string> addresses = likeliest_first(invitation.addresses);
  // Only an mpirun that listens on all addresses names loopback among several.
  if (addresses.size() > 1) {
    std::erase(addresses, loopback_address);
    if (invitation.network == own_network()) addresses = {loopback_address};
  }
  std::string attempts;
  for (const std::string& address : addresses) {
    mpirun_ = {address, invitation.port};
    const auto limit = &address == &addresses.back() ? invitation.launch_timeout : time_for_a_guess;
    try {
      link_ = call_mpirun(loop, mpirun_, invitation.secret, {Intro::Purpose::line, invitation.node}, limit);
      return;
    } catch (const Error& error) {
      attempts += text(attempts.empty() ? "" : " or ", address, " (", error.what(), ')');
    }
  }
  fail(ErrorClass::other, "cannot reach mpirun on port ", invitation.port, " of ", attempts, "; see --iface");
}

void Uplink::send(const Upward& message) {
  if (is_event(message)) ++events_;
  link_->send(encode(message));
}

std::optional<Downward> Uplink::receive() {
  const std::optional<Frame> frame = link_->receive();
  return frame ? std::optional(decode<Downward>(frame->bytes)) : std::nullopt;
}

std::string Uplink::own_address() const { return own_end(link_->socket()).address; }

}  // namespace encore::cluster
