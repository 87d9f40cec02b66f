#include "runtime/cluster/node/enlist.hpp"

#include "runtime/agent/descriptors.hpp"
#include "runtime/cluster/node/node.hpp"
#include "runtime/launch/host_names.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/printable.hpp"

namespace encore::cluster {
namespace {

/// The agents that may be calling one at the same moment: its children in the tree, and those that it keeps
/// checkpoints for.
constexpr std::size_t most_neighbours = 1024;

std::string address_for_peers(const Invitation& invitation, const Uplink& line) {
  if (invitation.interface.empty()) return line.own_address();
  const std::optional<std::string> address = address_on(invitation.interface);
  if (!address) fail(ErrorClass::other, "this host has no address on --iface ", printable(invitation.interface));
  return *address;
}

class Newcomer {
 public:
  explicit Newcomer(Invitation invitation)
      : invitation_(std::move(invitation)),
        line_(loop_, invitation_),
        address_(address_for_peers(invitation_, line_)),
        // Beside mpirun in a job that has other machines, we are known by the address that those reach mpirun on.
        gate_(loop_, launch::is_loopback(address_) && invitation_.addresses.size() > 1 ? "" : address_,
              invitation_.secret, most_neighbours) {}

  int serve() {
    try {
      line_.send(Greeting{own_machine(), agent::inherited_cpus(), {address_, gate_.port()}});
      const std::optional<Briefing> briefing = await_briefing();
      if (!briefing) return 0;
      recruits_.settle();
      has_settled_ = true;
      if (Node(loop_, line_, gate_, recruits_, invitation_, *briefing).run()) return 0;
    } catch (const std::exception& error) {
      give_up(error.what());
    }
    if (has_settled_) recruits_.let_go();
    return 1;
  }

 private:
  /// Nothing if the launch is called off.
  std::optional<Briefing> await_briefing() {
    agent::Timer limit(loop_, [] {});
    limit.start(2 * invitation_.launch_timeout);  // mpirun gives up first, if it is there
    while (limit.is_running() && !line_.is_closed()) {
      line_.flush();
      loop_.wait();
      while (std::optional<Downward> message = line_.receive()) {
        if (auto* briefing = std::get_if<Briefing>(&*message)) return std::move(*briefing);
        if (!std::holds_alternative<Recruit>(*message)) return std::nullopt;
        recruits_.start(std::get<Recruit>(*message), invitation_);
      }
      if (const std::optional<std::string> failure = recruits_.failure()) fail(ErrorClass::other, *failure);
      gate_.admit();
    }
    return std::nullopt;
  }

  /// A socket that is closed with bytes unread may lose those it has yet to send, so mpirun hangs up first.
  void give_up(const std::string& reason) {
    line_.send(Failed{reason});
    agent::Timer limit(loop_, [] {});
    limit.start(std::chrono::seconds(1));
    while (limit.is_running() && !line_.is_closed()) {
      line_.flush();
      loop_.wait();
      while (line_.receive()) continue;
    }
  }

  Invitation invitation_;
  agent::EventLoop loop_;
  Uplink line_;
  std::string address_;
  Gate gate_;
  Recruits recruits_{loop_};
  bool has_settled_ = false;
};

}  // namespace

int be_agent() try {
  agent::occupy_standard_streams();
  return Newcomer(read_invitation()).serve();
} catch (const std::exception& error) {
  log_line(error.what());
  return 1;
}

}  // namespace encore::cluster
