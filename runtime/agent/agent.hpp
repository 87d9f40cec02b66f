// A node's part of a job. It owns the ranks' processes and all that must outlive them, tells its supervisor what
// happens, and decides nothing.
#pragma once

#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/agent/binding.hpp"
#include "runtime/agent/console.hpp"
#include "runtime/agent/hang_watch.hpp"
#include "runtime/agent/holdback.hpp"
#include "runtime/agent/rank_process.hpp"
#include "runtime/agent/switchboard.hpp"
#include "runtime/bootstrap/node_memory.hpp"

namespace encore::agent {

struct NodePlan {
  std::vector<Command> commands;  // by section
  std::vector<int> sections;      // by rank
  BindTo bind_to = BindTo::share;
  runtime::Pace pace{};
  std::optional<std::size_t> tripwires;  // absent if the job needs no probes
  bool holds_output = false;
  std::optional<std::chrono::milliseconds> hang_timeout;
};

class Supervisor {
 public:
  virtual ~Supervisor() = default;
  /// Returns whether the process must join a recovery.
  virtual bool connected(int rank) = 0;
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
  /// Lets the ranks go on in the newest generation. Every one must be parked or dead.
  void release();
  /// No rollback can follow.
  void let_output_go();
  /// Tells the supervisor what the loop has turned up. Call it after each wait.
  void report();
  /// Collects processes that lost their parents and have ended. Call it on SIGCHLD.
  void reap_orphans();

  // Injected faults. The rank must be alive.
  void strike(int rank, int signal) { slots_[rank].process->strike(signal); }
  void freeze(int rank, Frost frost);
  /// Returns false if it is too late.
  bool thaw(int rank);
  [[nodiscard]] bool is_alive(int rank) const { return slots_[rank].process && !slots_[rank].has_ended; }
  [[nodiscard]] bool is_replacement(int rank) const { return slots_[rank].incarnation > 0; }
  [[nodiscard]] pid_t pid_of(int rank) const { return slots_[rank].process->worker().pid(); }
  [[nodiscard]] bool has_hang_timeout() const { return hang_watch_.has_value(); }

  /// Kills whatever the ranks have left running, and closes their output.
  void dismiss_all();
  /// Whether every dismissed process, and every orphan in its group, has gone.
  [[nodiscard]] bool is_clear() const { return dismissed_.empty() && groups_.empty(); }

  [[nodiscard]] const runtime::NodeMemory& memory() const { return memory_; }
  store::Level& checkpoints() { return checkpoints_; }
  runtime::Probes* probes() { return probes_ ? &*probes_ : nullptr; }
  [[nodiscard]] const Transcript* transcript(int rank) const {
    return holdback_ ? &holdback_->transcript(rank) : nullptr;
  }
  [[nodiscard]] int size() const { return static_cast<int>(slots_.size()); }

 private:
  struct Slot {
    std::unique_ptr<RankProcess> process;
    int incarnation = -1;
    bool has_ended = false;
    Frost frost = Frost::unexplained;
    bool has_hung = false;
    std::string card{};
  };

  Switchboard::Welcome seat(const runtime::Ticket& ticket, pid_t pid, Descriptor life_sign) override;
  void hear(int rank, const protocol::Notice& notice) override;
  void publish_cards();
  void on_hint();
  void look_for_hangs();
  void dismiss(int rank);
  void bury();
  [[nodiscard]] Output::Writer writer(int rank) const;
  [[nodiscard]] bool holds(pid_t pid) const;

  EventLoop& loop_;
  Console& console_;
  Supervisor& supervisor_;
  NodePlan plan_;
  rlimit open_files_;
  Placement placement_;
  runtime::NodeMemory memory_;
  store::MemoryLevel checkpoints_;
  Switchboard switchboard_;
  std::optional<runtime::Probes> probes_;
  std::optional<Holdback> holdback_;
  std::optional<HangWatch> hang_watch_;
  Timer hang_timer_;
  Doorbell hints_;
  Watch hints_watch_;
  std::vector<Slot> slots_;
  std::list<std::unique_ptr<RankProcess>> dismissed_;  // killed, and still being taken apart by the kernel
  std::vector<pid_t> groups_;                          // of buried processes, while orphans of theirs are dying
};

}  // namespace encore::agent
