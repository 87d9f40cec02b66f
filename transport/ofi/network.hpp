// A process's traffic with other nodes, and the thread that attends to it while the program's threads do not.
//
// Providers move only when they are called. While the program keeps calling, the attendant just looks in now and then.
// While it computes or sleeps, the attendant accepts connections, sends what is left and wakes the mailbox for what
// arrives. It knows nothing of messages, and never delivers a packet.
#pragma once

#include <unistd.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "support/descriptor.hpp"
#include "transport/ofi/bulk.hpp"
#include "transport/ofi/links.hpp"
#include "transport/shm/layout.hpp"

namespace encore::ofi {

class Network {
 public:
  Network(Station station, const Identity& identity, shm::Mailbox& mailbox);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network();

  /// Keeps the attendant out. One is needed for the three calls below, and for all use of their results. Visits may
  /// nest, but only one thread at a time may have any.
  class Visit {
   public:
    explicit Visit(Network& network) : network_(network) { network.enter(); }
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() { network_.leave(); }

   private:
    Network& network_;
  };

  Links& links() { return links_; }
  Bulk& bulk() { return bulk_; }
  /// Lets the provider work, and returns whether anything came of it.
  bool pump();

  [[nodiscard]] std::size_t max_payload_bytes() const { return links_.max_payload_bytes(); }

  /// Has the mailbox woken for the network too while `sleep` runs.
  template <typename Sleep>
  void while_away(Sleep sleep) {
    ++sleepers_;
    ring();
    sleep();
    --sleepers_;
  }

  /// Forgets all traffic, and lets go of every buffer of the program.
  void abandon();
  void restart(Generation generation);
  /// Stops the attendant for a process that is exiting, also from a signal handler or in a forked child.
  void halt();

 private:
  void enter();
  void leave();
  void ring() const;
  void attend();
  void age();
  void serve();

  Parcels parcels_;  // before the station, whose port must be closed first
  Station station_;
  Troubles troubles_;
  Links links_;
  Bulk bulk_;
  shm::Mailbox& mailbox_;
  unsigned pumps_ = 0;
  int visits_ = 0;
  Clock::time_point aged_at_ = Clock::now();
  std::chrono::milliseconds survey_period_;
  Clock::duration since_survey_{};

  std::mutex mutex_;
  Descriptor bell_;
  bool is_watching_ = false;  // the attendant sleeps on the ports' descriptors
  std::atomic<bool> was_visited_{false};
  std::atomic<bool> has_backlog_{false};
  std::atomic<bool> must_stop_{false};
  std::atomic<int> sleepers_{0};
  pid_t owner_ = ::getpid();
  std::thread attendant_;
};

}  // namespace encore::ofi
