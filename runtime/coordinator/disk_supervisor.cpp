#include "runtime/coordinator/disk_supervisor.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/log.hpp"

namespace encore::coordinator {
namespace {

constexpr const char* out_of_time = "the time is up (--stop-after)";

}  // namespace

DiskSupervisor::DiskSupervisor(const DiskOptions& options, std::vector<store::disk::Program> programs,
                               agent::EventLoop& loop, agent::Console& console, agent::Nodes& nodes,
                               store::disk::StepObserver on_step)
    : options_(options),
      console_(console),
      nodes_(nodes),
      disk_(options.store, std::move(programs), std::move(on_step)),
      stop_timer_(loop, [this] { want_stop(out_of_time); }),
      doorbell_watch_(loop, doorbell_.descriptor(), [this] { pass_on_lines(); }),
      flusher_(nodes.memory(), disk_, [this] { doorbell_.ring(); }) {
  if (const std::vector<Epoch> epochs = options.resumes ? std::vector<Epoch>() : disk_.epochs(); !epochs.empty()) {
    fail(ErrorClass::other, disk_.path(), " holds checkpoints up to epoch ", epochs.front(),
         "; continue from them with --resume, or name another directory");
  }
  if (!options.stop_after) return;
  // A long launch or resume counts, since a batch system counts it too.
  if (options.stop_after->count() > 0) {
    stop_timer_.start(*options.stop_after);
  } else {
    want_stop(out_of_time);
  }
}

DiskSupervisor::~DiskSupervisor() {
  finish();
  nodes_.memory().hang_up();
  flusher_.join();
  for (const std::string& line : flusher_.take_lines()) log_line("mpirun: " + line);  // the console needs the loop
}

void DiskSupervisor::note_launch() {
  resumed_ = flushed();
  const store::disk::Claim& claim = disk_.claim();
  if (!claim.obstacle.empty()) {
    console_.say(text("warning: ", claim.obstacle, "; the job goes on with checkpoints in memory"));
  } else if (!claim.caveat.empty()) {
    console_.say(text("warning: ", claim.caveat, "; make sure that no other job uses it"));
  }
}

bool DiskSupervisor::take_signal(int signal) {
  if (std::ranges::count(options_.stop_signals, signal) == 0) return false;
  want_stop(text("received ", protocol::describe_signal(signal), " (--stop-signal)"));
  return true;
}

void DiskSupervisor::want_stop(const std::string& cause) {
  if (!std::exchange(takes_stops_, false)) return;
  nodes_.want_stop();
  console_.say(cause + "; the job will stop at its next checkpoint");
}

void DiskSupervisor::pass_on_lines() {
  doorbell_.silence();
  for (const std::string& line : flusher_.take_lines()) console_.say(line);
}

void DiskSupervisor::finish() {
  if (std::exchange(is_finishing_, true)) return;
  takes_stops_ = false;
  nodes_.close_commits();
  flusher_.finish();
}

void DiskSupervisor::conclude() {
  pass_on_lines();
  if (!has_stopped_ || flusher_.progress().has_lost_last) return;
  console_.say(text("stopped at epoch ", flushed(), ", which is in ", disk_.path(), "; continue with --resume"));
}

int DiskSupervisor::adjust(int status) const {
  const bool is_unsaved = has_stopped_ && status == protocol::stopped_status && flusher_.progress().has_lost_last;
  return is_unsaved ? unsaved_status : status;
}

}  // namespace encore::coordinator
