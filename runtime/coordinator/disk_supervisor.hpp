// A job's dealings with its checkpoint directory: the resume, the flushes, and a stop at a checkpoint.
#pragma once

#include <string>
#include <vector>

#include "runtime/agent/agent.hpp"
#include "runtime/coordinator/job.hpp"
#include "runtime/store/disk/disk_level.hpp"
#include "runtime/store/disk/flusher.hpp"

namespace encore::coordinator {

/// The exit status of a job that stopped at a checkpoint, but could not save it: EX_IOERR.
inline constexpr int unsaved_status = 74;

class DiskSupervisor {
 public:
  /// Takes the directory, and resumes from it if the job asks for that. No rank may have been started. A refusal is
  /// an Error.
  DiskSupervisor(const DiskOptions& options, std::vector<store::disk::Program> programs, agent::EventLoop& loop,
                 agent::Console& console, agent::Agent& agent, store::disk::StepObserver on_step);
  DiskSupervisor(const DiskSupervisor&) = delete;
  DiskSupervisor& operator=(const DiskSupervisor&) = delete;
  /// Saves the last epoch even if the coordinator has failed.
  ~DiskSupervisor();

  /// Returns whether it is one that asks for a stop.
  bool take_signal(int signal);
  /// A rank has committed an epoch since the stop was asked for.
  void note_stopping() { has_stopped_ = true; }

  /// Lets the job commit no more, and begins the last flush. The loop wakes when that is over.
  void finish();
  [[nodiscard]] bool is_finished() const { return flusher_.progress().is_finished; }
  /// Says how the job has left the disk. Call it once, when is_finished().
  void conclude();
  /// The job's exit status, given that of its ranks.
  [[nodiscard]] int adjust(int status) const;

  [[nodiscard]] Epoch resumed() const { return resumed_; }
  [[nodiscard]] Epoch flushed() const { return flusher_.progress().flushed; }

 private:
  Epoch begin();
  void want_stop(const std::string& cause);
  void pass_on_lines();

  const DiskOptions& options_;
  agent::Console& console_;
  agent::Agent& agent_;
  agent::Clock::time_point start_ = agent::Clock::now();
  store::disk::DiskLevel disk_;
  agent::Timer stop_timer_;
  agent::Doorbell doorbell_;
  agent::Watch doorbell_watch_;
  Epoch resumed_;
  store::disk::Flusher flusher_;
  bool is_finishing_ = false;
  bool has_stopped_ = false;
};

}  // namespace encore::coordinator
