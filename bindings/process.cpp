#include "bindings/process.hpp"

#include <mpi.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "runtime/bootstrap/standby.hpp"
#include "support/log.hpp"

namespace encore::bindings {
namespace {

void open_station(const transport::Directory& directory) {
  const bool is_needed = directory.nodes() > 1 || (transport::is_network_forced() && directory.processes() > 1);
  if (is_needed && !process().station) process().station = ofi::Station::open(directory.network().address);
}

/// Goes on the network if the job needs that, and tells the agent the address.
mpi::Wiring wire_up(runtime::Membership& membership) {
  const runtime::Seat& seat = membership.seat();
  const transport::Directory& directory = membership.directory();
  open_station(directory);
  std::optional<ofi::Station> station = std::exchange(process().station, std::nullopt);
  if (station) membership.tell({protocol::NoticeKind::card, 0, station->card()});
  return {.segment = membership.segment(),
          .directory = directory,
          .news = membership.board().news(),
          .self = ProcessId{seat.rank},
          .slot = seat.slot,
          .generation = seat.generation,
          .has_own_core = seat.has_own_core,
          .is_network_forced = transport::is_network_forced(),
          .station = std::move(station),
          .blame = [&membership](ProcessId peer) {
            membership.tell({protocol::NoticeKind::unreachable, membership.directory().place(peer).node});
          }};
}

}  // namespace

ImmortalProcess immortal;

Job::Job(std::unique_ptr<runtime::Membership> joined, mpi::Registry& registry, mpi::EngineLock& lock, int level)
    : membership(std::move(joined)),
      core(registry, lock, wire_up(*membership), [&member = *membership] { return member.take_unique(); }),
      participant(*membership, core),
      thread_level(level) {}

void begin_guarded_call(const char* name) {
  process().lock.lock();
  if (process().tracer != nullptr) process().tracer->enter_call(name);
}

void end_guarded_call() {
  if (process().tracer != nullptr) process().tracer->leave_call();
  process().lock.unlock();
}

int initialize(const char* call, int required_thread_level) {
  Process& self = process();
  if (self.was_initialized()) fail(ErrorClass::other, "MPI can be initialized only once in a process");
  if (required_thread_level != MPI_THREAD_SINGLE && required_thread_level != MPI_THREAD_FUNNELED &&
      required_thread_level != MPI_THREAD_SERIALIZED && required_thread_level != MPI_THREAD_MULTIPLE) {
    fail(ErrorClass::arg, required_thread_level, " is none of the MPI_THREAD_ levels");
  }
  runtime::stand_by(open_station);
  std::unique_ptr<runtime::Membership> membership = runtime::join_job();
  self.registry.join(ProcessId{membership->seat().rank}, membership->seat().size);
  if (required_thread_level == MPI_THREAD_MULTIPLE) self.lock.switch_on();
  self.owned_job = std::make_unique<Job>(std::move(membership), self.registry, self.lock, required_thread_level);
  self.job = self.owned_job.get();
  // This runs before libfabric's destructors, which no thread of ours may meet.
  static_cast<void>(std::atexit([] { process().owned_job->core.engine.halt(); }));
  self.tracer = self.job->participant.call_tracer();
  self.guards_calls = self.lock.is_on() || self.tracer != nullptr;
  const Entry counted(call);
  return required_thread_level;
}

void finalize(Job& job) {
  for (const mpi::Handle handle : {mpi::self_handle, mpi::world_handle}) {
    registry().communicators.find(handle)->attributes.clear(handle);
  }
  job.participant.finalize();
  job.core.engine.halt();
  job.membership->leave();
  process().job = nullptr;
  if (process().tracer != nullptr) std::exchange(process().tracer, nullptr)->leave_call();
}

void abort_job(int code, const std::string& cause) {
  std::fflush(nullptr);
  if (process().job != nullptr) {
    process().job->participant.announce_abort(code, cause);
    process().job->membership->leave();
  } else if (!cause.empty()) {
    log_line("encore: " + cause);
  }
  ::_exit(code % 256 == 0 && code != 0 ? 1 : code);  // a status has 8 bits, and a failure must not read as 0
}

}  // namespace encore::bindings
