// Runs a job: it feeds what the agent sees to the recovery protocol, and has the agent carry out the decisions.
#pragma once

#include <optional>

#include "runtime/agent/agent.hpp"
#include "runtime/coordinator/disk_supervisor.hpp"
#include "runtime/coordinator/injector.hpp"
#include "runtime/coordinator/job.hpp"
#include "runtime/coordinator/report.hpp"
#include "runtime/coordinator/signals.hpp"
#include "runtime/coordinator/trace.hpp"
#include "runtime/protocol/recovery.hpp"

namespace encore::coordinator {

class Coordinator : private agent::Supervisor {
 public:
  Coordinator(const Job& job, const agent::NodePlan& plan, Report& report);

  /// Returns the exit status, once no process is left and the output is written.
  int run();

 private:
  bool connected(int rank) override;
  void notified(int rank, const protocol::Notice& notice) override;
  void ended(int rank, protocol::Ending ending) override;

  void step();
  void decide();
  void carry_out(const protocol::Action& action);
  void spawn(int rank);
  void record(const protocol::Incident& incident);
  void on_signal(int signal);
  void stop(int signal);
  void on_timeout();
  void check_output();
  void wind_down();
  void save_last_epoch(DiskSupervisor& disk);
  template <typename Condition>
  void wait_briefly_for(Condition is_met);
  [[nodiscard]] Epoch epoch() const { return agent_.memory().board().commit().verdict().epoch(); }

  const Job& job_;
  Report& report_;
  protocol::Recovery recovery_;
  agent::Clock::time_point start_ = agent::Clock::now();
  Signals signals_;
  agent::EventLoop loop_;
  agent::Console console_;
  agent::Agent agent_;
  agent::Watch signal_watch_;
  agent::Timer timeout_;
  agent::Timer grace_;  // until processes that should be leaving by themselves are killed
  Injector injector_;
  std::optional<TraceRecorder> trace_;
  std::optional<DiskSupervisor> disk_;

  std::optional<agent::Clock::time_point> incident_start_;
  int stop_signal_ = 0;
  bool is_in_a_hurry_ = false;  // told to stop or out of time, so a stalled reader of our output is not waited for
  bool is_launched_ = false;
  bool has_spawn_failed_ = false;
  bool has_news_ = false;  // for recovery_, from carrying out its own actions
};

}  // namespace encore::coordinator
