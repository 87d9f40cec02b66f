// A job's dealings with its checkpoint directory: the resume, the flushes, and a stop at a checkpoint.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/agent/console.hpp"
#include "runtime/agent/nodes.hpp"
#include "runtime/coordinator/job.hpp"
#include "runtime/store/disk/disk_level.hpp"
#include "runtime/store/disk/flusher.hpp"

namespace encore::coordinator {

/// The exit status of a job that stopped at a checkpoint, but could not save it: EX_IOERR.
inline constexpr int unsaved_status = 74;

class DiskSupervisor {
 public:
  /// Takes the directory. A refusal is an Error.
  DiskSupervisor(const DiskOptions& options, std::vector<store::disk::Program> programs, agent::EventLoop& loop,
                 agent::Console& console, agent::Nodes& nodes, store::disk::StepObserver on_step);
  DiskSupervisor(const DiskSupervisor&) = delete;
  DiskSupervisor& operator=(const DiskSupervisor&) = delete;
  /// Saves the last epoch even if the coordinator has failed, unless that needs other nodes.
  ~DiskSupervisor();

  /// Makes the job begin at the newest epoch on disk. No rank may have a process. The loop wakes when that is over.
  void load() { flusher_.load(); }
  [[nodiscard]] bool is_loading() const { return flusher_.progress().is_loading; }
  /// Why a load has failed, or nothing.
  [[nodiscard]] std::string refusal() const { return flusher_.progress().refusal; }
  /// Call it before the first rank is started.
  void note_launch();

  /// Returns whether it is one that asks for a stop.
  bool take_signal(int signal);
  /// The job is complete, so it is too late for a stop.
  void note_completion() { takes_stops_ = false; }
  /// A rank has committed an epoch since the stop was asked for.
  void note_stopping() { has_stopped_ = true; }

  /// Lets the job commit no more, and begins the last flush. The loop wakes when that is over.
  void finish();
  [[nodiscard]] bool is_finished() const { return flusher_.progress().is_finished; }
  /// Says how the job has left the disk. Call it once, when is_finished().
  void conclude();
  /// The job's exit status, given that of its ranks.
  [[nodiscard]] int adjust(int status) const;
  /// Says what the flusher has had to say so far.
  void pass_on_lines();

  /// Nothing if the job was never launched.
  [[nodiscard]] std::optional<Epoch> resumed() const { return resumed_; }
  [[nodiscard]] Epoch flushed() const { return flusher_.progress().flushed; }

 private:
  void want_stop(const std::string& cause);

  const DiskOptions& options_;
  agent::Console& console_;
  agent::Nodes& nodes_;
  store::disk::DiskLevel disk_;
  agent::Timer stop_timer_;
  agent::Doorbell doorbell_;
  agent::Watch doorbell_watch_;
  store::disk::Flusher flusher_;
  std::optional<Epoch> resumed_;
  bool takes_stops_ = true;
  bool is_finishing_ = false;
  bool has_stopped_ = false;
};

}  // namespace encore::coordinator
