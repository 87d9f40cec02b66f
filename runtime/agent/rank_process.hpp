// One incarnation of a rank: the child that the agent started, its process group and, if the child is a wrapper, the
// MPI process behind it. Handlers only note what they see; ending() says what it adds up to.
#pragma once

#include <optional>

#include "runtime/agent/death_watch.hpp"
#include "runtime/agent/event_loop.hpp"
#include "runtime/agent/lifeline.hpp"
#include "runtime/agent/process_handle.hpp"
#include "runtime/agent/spawn.hpp"

namespace encore::agent {

class RankProcess {
 public:
  RankProcess(EventLoop& loop, const Doorbell& hints, const SpawnRequest& request);
  RankProcess(const RankProcess&) = delete;
  RankProcess& operator=(const RankProcess&) = delete;
  /// Kills whatever is left of the group, and waits for the child.
  ~RankProcess();

  /// `pid` has called MPI_Init for this rank. Returns false if it has gone again.
  bool adopt(pid_t pid, Descriptor life_sign);
  /// Binds the child and the MPI process anew, if they were started on other processors.
  void move_to(const CpuList& cpus);
  /// Starts watching the life sign, which is worth a thread only if the job can recover.
  void watch_closely();
  /// Looks whether the doorbell rang for this rank.
  void check_hint();

  /// Reaches the whole group, and an MPI process that has left it.
  void signal(int signal) const;
  /// Reaches only the MPI process, or the whole group while that is not known.
  void strike(int signal);
  /// The MPI process if that is known, and else the child.
  [[nodiscard]] const ProcessHandle& worker() const { return inner_ ? *inner_ : *child_; }
  /// Passes on a request to stop. A wrapper that dies of it no longer takes the MPI process with it.
  void interrupt(int signal);
  /// Kills what is left of a rank that has died, so that a wrapper does not carry on as if the program had run.
  void kill_remains() const;

  /// How the rank ended, once its MPI process can run no more. After the job's completion a wrapper is waited for.
  [[nodiscard]] std::optional<Ending> ending(bool job_is_complete) const;
  /// Whether the kernel is done with the processes, so that the destructor will not wait.
  [[nodiscard]] bool is_gone() const { return !child_watch_ && !inner_watch_; }
  [[nodiscard]] bool is_adopted() const { return is_adopted_; }
  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] bool holds(pid_t pid) const { return pid == pid_ || (inner_watch_ && inner_->pid() == pid); }

 private:
  void on_child_gone();
  void on_inner_gone();

  EventLoop& loop_;
  const Doorbell& hints_;
  std::optional<Lifeline> lifeline_{std::in_place};
  CpuList cpus_;
  pid_t pid_;
  std::optional<ProcessHandle> child_;
  std::optional<Watch> child_watch_;
  std::optional<Ending> child_ending_;

  bool is_killed_ = false;  // by strike(), which settles its ending if a wrapper hides that
  bool is_interrupted_ = false;
  bool is_adopted_ = false;
  Descriptor life_sign_;
  std::optional<DeathWatch> death_watch_;

  // The MPI process, if it is not the child.
  std::optional<ProcessHandle> inner_;
  std::optional<Lifeline> inner_lifeline_;
  std::optional<Watch> inner_watch_;
  std::optional<Ending> inner_ending_;
  bool wrapper_failed_first_ = false;
};

}  // namespace encore::agent
