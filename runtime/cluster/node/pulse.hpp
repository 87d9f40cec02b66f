// Keeps a node's lease: it pings mpirun, and each echo puts off the fence. The fence is a timer of the kernel that
// sends SIGKILL to the agent, whose ranks die with it. So it holds even if the agent is stopped or stuck.
//
// It has a thread and a connection of its own, so that neither work nor output delays a ping.
#pragma once

#include <atomic>
#include <ctime>
#include <memory>
#include <thread>

#include "runtime/cluster/wire/link.hpp"
#include "runtime/cluster/wire/messages.hpp"
#include "runtime/protocol/cluster/lease.hpp"

namespace encore::cluster {

class Pulse {
 public:
  Pulse(const Invitation& invitation, const Endpoint& mpirun, protocol::LeaseTerms terms);
  Pulse(const Pulse&) = delete;
  Pulse& operator=(const Pulse&) = delete;
  ~Pulse();

  /// Returns once the node has a lease. No rank may run before that.
  void start();
  /// Takes the fence away. No rank may run after this.
  void stop();
  /// Call it in each turn of the agent's loop, and have one within each timeout. If they stop, so do the pings.
  void note_work();

 private:
  using Time = std::chrono::nanoseconds;

  bool beat();
  void set_fence(Time time);

  protocol::LeaseTerms terms_;
  Time time_for_first_echo_;
  agent::EventLoop loop_;
  std::unique_ptr<Link> link_;
  agent::Timer next_ping_;
  agent::Doorbell doorbell_;
  agent::Watch doorbell_watch_;
  timer_t fence_{};
  Time started_{};
  std::atomic<Time> last_work_{};
  std::atomic<bool> must_stop_{false};
  std::thread thread_;
};

}  // namespace encore::cluster
