// An agent at work on one of a job's hosts, from its briefing to its end: it takes what mpirun and other nodes send,
// and gives each message to the part that it is for.
#pragma once

#include "runtime/agent/signals.hpp"
#include "runtime/cluster/node/porter.hpp"
#include "runtime/cluster/node/pulse.hpp"
#include "runtime/cluster/node/steward.hpp"
#include "runtime/cluster/recruits.hpp"

namespace encore::cluster {

class Node {
 public:
  /// Construct it before any thread is started.
  Node(agent::EventLoop& loop, Uplink& line, Gate& gate, Recruits& recruits, const Invitation& invitation,
       const Briefing& briefing);

  /// Returns whether mpirun has said farewell. If not, the line has closed.
  bool run();

 private:
  void take(const protocol::Bulletin& bulletin) { steward_.delegate().read(bulletin); }
  void take(const agent::Order& order);
  void take(const Heard& heard);
  void take(const InputBytes& input) { relay_.take(input); }
  void take(const Errand& errand) { porter_.begin(errand, agent_.ranks()); }
  void take(const Rest& rest);
  static void take(const Crash& crash);
  void take(const Farewell& /*farewell*/) { is_dismissed_ = true; }
  template <typename Other>
  void take(const Other& message);

  void on_signal();
  void report_clearing();
  void see_recruits_off();

  agent::EventLoop& loop_;
  Uplink& line_;
  Recruits& recruits_;
  bool has_probes_;
  std::chrono::milliseconds node_timeout_;
  agent::Signals signals_;
  agent::Watch signal_watch_;
  agent::Timer limit_;
  Pulse pulse_;  // outlives the ranks
  Mesh mesh_;
  Relay relay_;
  Steward steward_;
  agent::Agent& agent_ = steward_.agent();
  Porter porter_;
  bool is_clearing_ = false;
  bool is_dismissed_ = false;
};

}  // namespace encore::cluster
