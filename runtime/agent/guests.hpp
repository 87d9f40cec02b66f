// A node's ranks, if another launcher has started them. They are neither started nor signalled from here: one that is
// to be killed counts as ended, and exits when it is sent the job's status. bootstrap/direct/tether.hpp is their half.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "runtime/agent/event_loop.hpp"
#include "runtime/agent/node_plan.hpp"
#include "runtime/agent/process_handle.hpp"

namespace encore::agent {

class Guests {
 public:
  struct Departure {
    int rank;
    Ending ending;
  };

  /// Once all `count` have been ordered, it announces `ticket`. One that has not come within `patience` has ended.
  Guests(EventLoop& loop, int count, std::string ticket, std::chrono::milliseconds patience);

  /// Throws a LaunchError if a rank is to have a second process.
  void obey(const Order& order);
  /// Throws an Error that says why if the process may not have the seat.
  void admit(int rank, pid_t pid, Descriptor tether);
  std::optional<Departure> take_departure();

 private:
  struct Guest {
    Descriptor tether;
    std::optional<ProcessHandle> process;  // a child of it may keep the tether open
    std::optional<Watch> tether_watch;
    std::optional<Watch> process_watch;
    bool has_ended = false;
  };

  void expect(int rank);
  void on_departure(int rank);
  void end(int rank, Ending ending);

  EventLoop& loop_;
  int count_;
  std::string ticket_;
  std::chrono::milliseconds patience_;
  Timer deadline_;
  Timer wake_up_;
  std::map<int, Guest> guests_;  // by rank
  std::deque<Departure> departures_;
};

}  // namespace encore::agent
