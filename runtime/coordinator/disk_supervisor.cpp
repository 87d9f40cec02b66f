#include "runtime/coordinator/disk_supervisor.hpp"

#include <algorithm>

#include "runtime/store/disk/resume.hpp"
#include "support/error.hpp"
#include "support/log.hpp"

namespace encore::coordinator {
namespace {

constexpr const char* out_of_time = "the time is up (--stop-after)";

/// For when the loop, which the console needs, may not run again. No rank is writing then.
void say_at_once(const std::string& line) { log_line("mpirun: " + line); }

}  // namespace

DiskSupervisor::DiskSupervisor(const DiskOptions& options, std::vector<store::disk::Program> programs,
                               agent::EventLoop& loop, agent::Console& console, agent::Agent& agent,
                               store::disk::StepObserver on_step)
    : options_(options),
      console_(console),
      agent_(agent),
      disk_(options.store, std::move(programs), std::move(on_step)),
      stop_timer_(loop, [this] { want_stop(out_of_time); }),
      doorbell_watch_(loop, doorbell_.descriptor(), [this] { pass_on_lines(); }),
      resumed_(begin()),
      flusher_(agent.checkpoints(), disk_, resumed_, [this] { doorbell_.ring(); }) {
  if (!options_.stop_after) return;
  // A long resume counts, since a batch system counts it too.
  const auto left = start_ + *options_.stop_after - agent::Clock::now();
  if (left.count() > 0) {
    stop_timer_.start(left);
  } else {
    want_stop(out_of_time);
  }
}

DiskSupervisor::~DiskSupervisor() {
  finish();
  flusher_.join();
  for (const std::string& line : flusher_.take_lines()) say_at_once(line);
}

Epoch DiskSupervisor::begin() {
  if (!options_.resumes) {
    if (const std::vector<Epoch> epochs = disk_.epochs(); !epochs.empty()) {
      fail(ErrorClass::other, disk_.path(), " holds checkpoints up to epoch ", epochs.front(),
           "; continue from them with --resume, or name another directory");
    }
  }
  const Epoch epoch = options_.resumes ? store::disk::resume(disk_, agent_.checkpoints(), say_at_once) : Epoch{0};
  const store::disk::Claim& claim = disk_.claim();
  if (!claim.obstacle.empty()) {
    say_at_once(text("warning: ", claim.obstacle, "; the job goes on with checkpoints in memory"));
  } else if (!claim.caveat.empty()) {
    say_at_once(text("warning: ", claim.caveat, "; make sure that no other job uses it"));
  }
  return epoch;
}

bool DiskSupervisor::take_signal(int signal) {
  if (std::ranges::count(options_.stop_signals, signal) == 0) return false;
  want_stop(text("received ", protocol::describe_signal(signal), " (--stop-signal)"));
  return true;
}

void DiskSupervisor::want_stop(const std::string& cause) {
  protocol::Board& board = agent_.memory().board();
  if (is_finishing_ || board.is_stop_wanted() || board.is_complete()) return;
  board.want_stop();
  console_.say(cause + "; the job will stop at its next checkpoint");
}

void DiskSupervisor::pass_on_lines() {
  doorbell_.silence();
  for (const std::string& line : flusher_.take_lines()) console_.say(line);
}

void DiskSupervisor::finish() {
  if (std::exchange(is_finishing_, true)) return;
  agent_.memory().board().commit().revoke();  // a process that has escaped us must not commit behind the last flush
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
