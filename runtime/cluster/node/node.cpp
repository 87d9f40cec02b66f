#include "runtime/cluster/node/node.hpp"

#include <csignal>

#include "support/error.hpp"

namespace encore::cluster {

using agent::Order;

Node::Node(agent::EventLoop& loop, Uplink& line, Gate& gate, Recruits& recruits, const Invitation& invitation,
           const Briefing& briefing)
    : loop_(loop),
      line_(line),
      recruits_(recruits),
      has_probes_(briefing.probing.has_value()),
      node_timeout_(briefing.tree.node_timeout),
      signals_(briefing.stop_signals),
      signal_watch_(loop, signals_.descriptor(), [this] { on_signal(); }),
      limit_(loop, [] {}),
      pulse_(invitation, line.mpirun(), {briefing.tree.node_timeout}),
      mesh_(loop, line, gate, invitation, briefing.tree),
      relay_(loop, line, briefing),
      steward_(loop, line, mesh_, relay_, invitation, briefing),
      porter_(loop, line, agent_.checkpoints()) {}

template <typename Other>
void Node::take(const Other& /*message*/) {
  fail(ErrorClass::intern, "mpirun has sent a message of the launch after it");
}

bool Node::run() {
  pulse_.start();
  line_.send(Ready{});
  while (true) {
    while (const std::optional<Downward> message = line_.receive()) {
      std::visit([this](const auto& held) { this->take(held); }, *message);
    }
    if (is_dismissed_ || line_.is_closed()) break;
    mesh_.receive([this](int node, const Frame& frame) { steward_.take(node, frame); });
    const bool has_more = steward_.advance();
    report_clearing();
    for (const std::string& said : recruits_.take_lines()) relay_.say(said);
    const bool has_gained_room = mesh_.flush();
    line_.flush();
    pulse_.note_work();
    limit_.start(has_more || has_gained_room ? std::chrono::milliseconds() : node_timeout_);
    loop_.wait();
  }
  agent_.obey({Order::Kind::dismiss_all});
  if (is_dismissed_) see_recruits_off();
  return is_dismissed_;
}

void Node::take(const Order& order) {
  if (order.kind == Order::Kind::dismiss_all) is_clearing_ = true;
  if (order.kind != Order::Kind::spawn) return agent_.obey(order);
  try {
    agent_.obey(order);
  } catch (const std::runtime_error& error) {
    const auto* launch = dynamic_cast<const agent::LaunchError*>(&error);
    line_.send(SpawnFailed{order.rank, launch != nullptr ? launch->status() : 1, error.what()});
  }
}

void Node::take(const Heard& heard) {
  steward_.delegate().heard(heard.events);
  relay_.credit(heard.output_bytes);
}

void Node::take(const Rest& rest) {
  if (rest.is_over) pulse_.start();
  agent_.obey({.kind = Order::Kind::signal_all, .value = rest.is_over ? SIGCONT : SIGTSTP});
  if (!rest.is_over) pulse_.stop();
}

void Node::take(const Crash& /*crash*/) {
  static_cast<void>(std::raise(SIGKILL));
  ::_exit(128 + SIGKILL);  // a container's first process cannot kill itself
}

/// A batch system or a closing login may signal every process. What that means is for mpirun to say.
void Node::on_signal() {
  while (const std::optional<int> signal = signals_.take()) {
    if (*signal == SIGCHLD) agent_.reap_orphans();
  }
}

void Node::report_clearing() {
  if (!is_clearing_ || !agent_.is_clear()) return;
  is_clearing_ = false;
  Cleared cleared;
  for (const int rank : agent_.ranks()) {
    if (has_probes_) cleared.doings[rank] = agent_.doings(rank);
  }
  line_.send(cleared);
}

void Node::see_recruits_off() {
  pulse_.stop();
  limit_.start(std::chrono::milliseconds(500));  // less than mpirun waits for us
  while (limit_.is_running() && !recruits_.have_ended(steward_.delegate().roster())) {
    line_.receive();
    mesh_.receive([](int /*node*/, const Frame& /*frame*/) {});
    loop_.wait();
  }
}

}  // namespace encore::cluster
