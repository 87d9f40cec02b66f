// A node's part of a job. It owns the ranks' processes and all that must outlive them, tells its supervisor what
// happens, and decides nothing.
#pragma once

#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/agent/binding.hpp"
#include "runtime/agent/console.hpp"
#include "runtime/agent/rank_process.hpp"
#include "runtime/agent/switchboard.hpp"
#include "runtime/bootstrap/node_memory.hpp"

namespace encore::agent {

struct NodePlan {
  std::vector<Command> commands;  // by section
  std::vector<int> sections;      // by rank
  BindTo bind_to = BindTo::share;
  runtime::Pace pace{};
};

class Supervisor {
 public:
  struct Admission {
    bool joins_recovery = false;
    std::optional<Epoch> kill_at_epoch;
  };

  virtual ~Supervisor() = default;
  virtual Admission connected(int rank) = 0;
  virtual void notified(int rank, const protocol::Notice& notice) = 0;
  /// Called once for each process that spawn() started, after every notice that was sent before its end.
  virtual void ended(int rank, Ending ending) = 0;
};

class Agent : private Switchboard::Host {
 public:
  /// Construct it before any thread is started.
  Agent(EventLoop& loop, Console& console, Supervisor& supervisor, NodePlan plan);

  /// Starts a process for a rank that has none, or whose last has ended.
  void spawn(int rank);
  void kill(int rank);
  void signal_all(int signal);
  /// Passes on a request to stop, and leaves each process time to handle it.
  void interrupt_all(int signal);
  /// Tells the supervisor what the loop has turned up. Call it after each wait.
  void report();
  /// Collects processes that lost their parents and have ended. Call it on SIGCHLD.
  void reap_orphans();

  /// Kills whatever the ranks have left running, and closes their output.
  void dismiss_all();
  /// Whether every dismissed process, and every orphan in its group, has gone.
  [[nodiscard]] bool is_clear() const { return dismissed_.empty() && groups_.empty(); }

  [[nodiscard]] const runtime::NodeMemory& memory() const { return memory_; }
  store::Level& checkpoints() { return checkpoints_; }

 private:
  struct Slot {
    std::unique_ptr<RankProcess> process;
    int incarnation = -1;
    bool has_ended = false;
  };

  runtime::Seat seat(const runtime::Ticket& ticket, pid_t pid, Descriptor life_sign) override;
  void hear(int rank, const protocol::Notice& notice) override;
  void on_hint();
  void dismiss(int rank);
  void bury();
  [[nodiscard]] Output::Writer writer(int rank) const;
  [[nodiscard]] bool holds(pid_t pid) const;
  [[nodiscard]] int size() const { return static_cast<int>(slots_.size()); }

  EventLoop& loop_;
  Console& console_;
  Supervisor& supervisor_;
  NodePlan plan_;
  rlimit open_files_;
  Placement placement_;
  runtime::NodeMemory memory_;
  store::MemoryLevel checkpoints_;
  Switchboard switchboard_;
  Doorbell hints_;
  Watch hints_watch_;
  std::vector<Slot> slots_;
  std::list<std::unique_ptr<RankProcess>> dismissed_;  // killed, and still being taken apart by the kernel
  std::vector<pid_t> groups_;                          // of buried processes, while orphans of theirs are dying
};

}  // namespace encore::agent
