#include "runtime/agent/rank_process.hpp"

#include <sys/wait.h>

#include <csignal>

#include "support/error.hpp"

namespace encore::agent {
namespace {

/// A shell reports its command's death as 128+signal.
Ending as_from_a_shell(Ending ending) {
  return ending.code > 128 && ending.code < 128 + NSIG ? Ending{.signal = ending.code - 128} : ending;
}

/// Python's sys.exit(subprocess.call(...)) reports it as -signal. Small negative exit codes are common, so only the
/// usual causes of death are read that way.
Ending as_from_a_wrapper(Ending ending) {
  for (const int signal : {SIGKILL, SIGSEGV, SIGABRT, SIGTERM}) {
    if (ending.code == 256 - signal) return {.signal = signal};
  }
  return as_from_a_shell(ending);
}

}  // namespace

RankProcess::RankProcess(EventLoop& loop, const Doorbell& hints, const SpawnRequest& request)
    : loop_(loop),
      hints_(hints),
      cpus_(request.cpus),
      pid_(spawn(request, *lifeline_)),
      child_(ProcessHandle::open(pid_)) {
  invariant(pid_ > 1 && child_.has_value(), "a child exists until it is reaped");
  child_watch_.emplace(loop_, child_->descriptor(), [this] { on_child_gone(); });
}

RankProcess::~RankProcess() {
  signal(SIGKILL);
  lifeline_.reset();
  ::waitpid(pid_, nullptr, 0);
}

bool RankProcess::adopt(pid_t pid, Descriptor life_sign) {
  if (pid != pid_) {
    inner_ = ProcessHandle::open(pid);
    if (!inner_) return false;
    // It may be in a group of its own. If it cannot be tied, it has died, and the watch will say so.
    if (!inner_lifeline_.emplace().tie_process(pid)) inner_lifeline_.reset();
    inner_watch_.emplace(loop_, inner_->descriptor(), [this] { on_inner_gone(); });
  }
  is_adopted_ = true;
  life_sign_ = std::move(life_sign);
  // The hint also lets us read the true status before the wrapper reaps it.
  if (inner_) watch_closely();
  return true;
}

void RankProcess::move_to(const CpuList& cpus) {
  if (cpus == cpus_) return;
  move_threads(pid_, cpus_, cpus);
  if (inner_) move_threads(inner_->pid(), cpus_, cpus);
  cpus_ = cpus;
}

void RankProcess::watch_closely() {
  if (life_sign_) death_watch_.emplace(std::move(life_sign_), hints_);
}

void RankProcess::check_hint() {
  if (!death_watch_ || !death_watch_->has_fired()) return;
  std::optional<Ending>& ending = inner_ ? inner_ending_ : child_ending_;
  if (!ending) ending = worker().early_ending();
}

void RankProcess::signal(int signal) const {
  // The child is not reaped while this object lives, so the group's number is still ours.
  const bool inner_is_apart = inner_ && ::getpgid(inner_->pid()) != pid_;
  ::kill(-pid_, signal);
  if (::getpgid(pid_) != pid_) child_->signal(signal);
  if (inner_is_apart) inner_->signal(signal);
}

void RankProcess::strike(int signal) {
  is_killed_ |= signal == SIGKILL;
  is_adopted_&& signal != SIGCONT ? worker().signal(signal) : this->signal(signal);
}

void RankProcess::interrupt(int signal) {
  is_interrupted_ = true;
  this->signal(signal);
}

void RankProcess::kill_remains() const {
  if (!is_interrupted_) signal(SIGKILL);
}

void RankProcess::on_child_gone() {
  child_watch_.reset();
  child_ending_ = child_->child_ending();
  if (!inner_watch_ || inner_ending_ || is_interrupted_ || *child_ending_ == Ending{}) return;
  // Either the wrapper passes on a death that we have yet to see, or it has left its MPI process behind.
  inner_ending_ = inner_->ending();
  if (inner_ending_) return;
  wrapper_failed_first_ = true;
  inner_->signal(SIGKILL);
}

void RankProcess::on_inner_gone() {
  inner_watch_.reset();
  if (!inner_ending_) inner_ending_ = inner_->ending();
}

std::optional<Ending> RankProcess::ending(bool job_is_complete) const {
  if (!inner_) return child_ending_ && !is_adopted_ ? as_from_a_shell(*child_ending_) : child_ending_;
  if (inner_watch_ && !inner_ending_) return std::nullopt;
  if (is_killed_) return Ending{.signal = SIGKILL};
  const bool knows_truth = inner_ending_ && !wrapper_failed_first_;
  if (knows_truth && !job_is_complete) return inner_ending_;
  if (!child_ending_) return std::nullopt;
  if (!knows_truth) return as_from_a_wrapper(*child_ending_);
  return inner_ending_->signal != 0 ? inner_ending_ : child_ending_;
}

}  // namespace encore::agent
