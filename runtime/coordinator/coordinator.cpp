#include "runtime/coordinator/coordinator.hpp"

#include <cerrno>
#include <csignal>
#include <system_error>

#include "runtime/coordinator/plan.hpp"
#include "runtime/protocol/steps.hpp"
#include "support/duration.hpp"
#include "support/text.hpp"

namespace encore::coordinator {
namespace {

using agent::Clock;
using protocol::Action;

constexpr int timeout_status = 124;  // as timeout(1)
constexpr auto brief_wait = std::chrono::seconds(1);

}  // namespace

Coordinator::Coordinator(const Job& job, const agent::NodePlan& plan, Report& report)
    : job_(job),
      report_(report),
      recovery_(count_ranks(job), job.recovery),
      signals_(job.disk.stop_signals),
      console_(loop_, job.tags_output),
      agent_(loop_, console_, *this, plan),
      signal_watch_(loop_, signals_.descriptor(),
                    [this] {
                      while (const auto signal = signals_.take()) on_signal(*signal);
                    }),
      timeout_(loop_, [this] { on_timeout(); }),
      grace_(loop_,
             [this] {
               if (recovery_.is_over()) return;
               recovery_.cancel(128 + stop_signal_,
                                text("killing the ranks that still run ", in_seconds(job_.grace), " after ",
                                     protocol::describe_signal(stop_signal_), " (--grace)"));
             }),
      injector_(job.injections, loop_, console_, agent_, recovery_) {
  if (!job.disk.store.path.empty()) {
    disk_.emplace(job.disk, identify_programs(job, plan), loop_, console_, agent_, injector_.flush_observer());
  }
  if (job.traces) trace_.emplace(loop_, agent_, start_);
}

int Coordinator::run() {
  if (job_.timeout) timeout_.start(*job_.timeout);
  for (int rank = 0; rank < count_ranks(job_); ++rank) spawn(rank);
  is_launched_ = true;
  injector_.launched();
  decide();
  while (!recovery_.is_over()) step();
  wind_down();
  return disk_ ? disk_->adjust(recovery_.status()) : recovery_.status();
}

void Coordinator::step() {
  loop_.wait();
  agent_.report();
  check_output();
  decide();
}

void Coordinator::decide() {
  do {
    has_news_ = false;
    for (const Action& action : recovery_.decide(epoch())) carry_out(action);
  } while (has_news_);
  report_.set_epoch(epoch());
  injector_.follow();
  if (recovery_.is_ending()) agent_.let_output_go();
  if (recovery_.is_ending() && !grace_.is_running() && !recovery_.is_over()) grace_.start(brief_wait);
}

void Coordinator::carry_out(const Action& action) {
  switch (action.kind) {
    case Action::Kind::revoke:
      if (!incident_start_) incident_start_ = Clock::now();
      agent_.memory().revoke();
      has_news_ = true;  // the epoch is final now
      if (trace_) trace_->sample();
      injector_.pass_step(protocol::steps::recovery_revoked);
      break;
    case Action::Kind::release:
      injector_.pass_step(protocol::steps::recovery_gathered);
      agent_.release();
      break;
    case Action::Kind::complete:
      agent_.memory().complete();
      agent_.let_output_go();
      break;
    case Action::Kind::kill: agent_.kill(action.rank); break;
    case Action::Kind::spawn:
      spawn(action.rank);
      injector_.pass_step(protocol::steps::respawn_started);
      break;
    case Action::Kind::say: console_.say(action.text); break;
    case Action::Kind::record: record(action.incident); break;
  }
}

void Coordinator::spawn(int rank) {
  try {
    if (!has_spawn_failed_) return agent_.spawn(rank);
  } catch (const std::runtime_error& error) {
    const auto* launch = dynamic_cast<const agent::LaunchError*>(&error);
    recovery_.cancel(launch != nullptr ? launch->status() : 1,
                     is_launched_ ? text("cannot restart rank ", rank, ": ", error.what()) : error.what());
    has_spawn_failed_ = true;
  }
  recovery_.ended(rank, {});
  has_news_ = true;
}

void Coordinator::record(const protocol::Incident& incident) {
  const auto now = Clock::now();
  const auto began = std::exchange(incident_start_, std::nullopt).value_or(now);
  const auto duration = std::chrono::duration_cast<std::chrono::microseconds>(now - began);
  report_.add(incident, std::chrono::duration_cast<std::chrono::microseconds>(began - start_), duration);
  if (incident.recovered) console_.say(describe(incident, duration));
}

bool Coordinator::connected(int rank) {
  if (agent_.is_replacement(rank)) injector_.pass_step(protocol::steps::respawn_connected);
  return recovery_.connected(rank);
}

void Coordinator::notified(int rank, const protocol::Notice& notice) {
  if (notice.kind == protocol::NoticeKind::tripped) injector_.tripped(notice.value);
  if (notice.kind == protocol::NoticeKind::prologue_communicated && trace_) trace_->note_communicating_prologue();
  if (notice.kind == protocol::NoticeKind::stopping && disk_) disk_->note_stopping();
  recovery_.notified(rank, notice);
}

void Coordinator::ended(int rank, protocol::Ending ending) {
  injector_.forget(rank);
  if (trace_ && recovery_.is_unprovoked(rank, ending)) trace_->note_unprovoked_death(rank, ending.signal);
  recovery_.ended(rank, ending);
}

void Coordinator::on_signal(int signal) {
  if (disk_ && disk_->take_signal(signal)) return;
  switch (signal) {
    case SIGCHLD: return agent_.reap_orphans();
    case SIGUSR1:
    case SIGUSR2: return agent_.signal_all(signal);
    case SIGTSTP:
      agent_.signal_all(SIGTSTP);
      suspend_self();
      return agent_.signal_all(SIGCONT);
    default: return stop(signal);
  }
}

void Coordinator::stop(int signal) {
  agent_.interrupt_all(signal);
  if (stop_signal_ != 0) return;
  stop_signal_ = signal;
  is_in_a_hurry_ = true;
  recovery_.interrupted(signal);
  grace_.start(job_.grace);
}

void Coordinator::on_timeout() {
  is_in_a_hurry_ = true;
  if (recovery_.is_over()) return;
  recovery_.cancel(timeout_status, text("the job timed out after ", in_seconds(*job_.timeout), " (--timeout)"));
}

void Coordinator::check_output() {
  const int error = console_.error();
  if (error == 0 || recovery_.is_ending()) return;
  if (error == EPIPE) return recovery_.cancel(128 + SIGPIPE, "");  // silently, like any program before `| head`
  recovery_.cancel(1, "cannot write the job's output: " + std::generic_category().message(error));
}

void Coordinator::wind_down() {
  agent_.let_output_go();
  // A wrapper may have died of a signal that the program behind it is still handling.
  while (stop_signal_ != 0 && grace_.is_running() && !recovery_.is_ending() && console_.has_writers()) step();
  // A filter that a rank started, such as tee, may still be passing on its last lines.
  do {
    wait_briefly_for([this] { return !console_.has_writers(); });
  } while (console_.has_writers() && console_.is_backed_up() && !is_in_a_hurry_);
  agent_.dismiss_all();
  wait_briefly_for([this] { return agent_.is_clear(); });
  if (disk_) save_last_epoch(*disk_);

  if (!recovery_.is_ending()) injector_.conclude(epoch());
  if (trace_) report_.set_trace(trace_->finish(injector_));
  while (!console_.is_flushed() && !is_in_a_hurry_) step();
  check_output();
  decide();
  wait_briefly_for([this] { return console_.is_flushed(); });
  if (!console_.is_flushed()) recovery_.cancel(stop_signal_ != 0 ? 128 + stop_signal_ : timeout_status, "");
}

/// No signal and no --timeout cuts this short: they are the endings that it is for.
void Coordinator::save_last_epoch(DiskSupervisor& disk) {
  disk.finish();
  wait_briefly_for([&disk] { return disk.is_finished(); });
  if (!disk.is_finished()) console_.say(text("waiting for epoch ", epoch(), " to reach the disk"));
  while (!disk.is_finished()) step();
  disk.conclude();
  report_.set_disk(disk.resumed(), disk.flushed());
}

template <typename Condition>
void Coordinator::wait_briefly_for(Condition is_met) {
  agent::Timer limit(loop_, [] {});
  limit.start(brief_wait);
  while (!is_met() && limit.is_running()) step();
}

}  // namespace encore::coordinator
