#include "bindings/errors.hpp"

#include <algorithm>
#include <array>
#include <new>

#include "bindings/communicator_arguments.hpp"
#include "bindings/handles.hpp"

namespace encore::bindings {
namespace {

using mpi::Communicator;
using HandlerKind = mpi::ErrorHandler::Kind;

/// The thread's latest errors, at most one of a class. It needs no destructor, so it still works in exit handlers.
class RecentErrors {
 public:
  void remember(int code, std::string_view words) {
    Entry* entry = find_entry(code);
    if (entry == nullptr) entry = &entries_[oldest_++ % entries_.size()];
    entry->code = code;
    copy_out(entry->words.data(), entry->words.size(), words);
  }

  const char* find(int code) {
    const Entry* entry = code != MPI_SUCCESS ? find_entry(code) : nullptr;
    return entry != nullptr ? entry->words.data() : nullptr;
  }

 private:
  struct Entry {
    int code = MPI_SUCCESS;
    std::array<char, MPI_MAX_ERROR_STRING> words{};
  };

  Entry* find_entry(int code) {
    for (Entry& entry : entries_) {
      if (entry.code == code) return &entry;
    }
    return nullptr;
  }

  std::array<Entry, 8> entries_{};
  std::size_t oldest_ = 0;
};

thread_local RecentErrors recent_errors;

const KnownError& known_error(int code) {
  for (const KnownError& known : known_errors) {
    if (known.code == code) return known;
  }
  fail(ErrorClass::arg, code, " is no error code");
}

/// The standard gives errors with no communicator to MPI_COMM_SELF. Older programs set only MPI_COMM_WORLD's handler.
Communicator& default_scope() {
  Communicator& self = *registry().communicators.find(mpi::self_handle);
  return self.error_handler->kind != HandlerKind::fatal ? self : registry().world();
}

Failure dispatch(int code, const std::string& words, Communicator* scope) {
  const Job* job = process().job;
  if (job == nullptr) abort_job(1, words);
  if (code == MPIX_TRY_RELOAD && job->resilient_loops > 0) return {code, MPI_COMM_NULL, nullptr, true};
  const Communicator& comm = scope != nullptr ? *scope : default_scope();
  const mpi::ErrorHandler& handler = *comm.error_handler;
  if (handler.kind == HandlerKind::fatal || handler.kind == HandlerKind::aborts) abort_job(code, words);
  if (handler.kind == HandlerKind::returns) return {code, MPI_COMM_NULL, nullptr, false};
  return {code, handle_out<Communicator>(registry().communicators.handle_of(comm)),
          reinterpret_cast<MPI_Comm_errhandler_function*>(handler.function), false};
}

Failure fail_call(const char* call, ErrorClass error_class, const char* cause, Communicator* scope) {
  const int code = error_code(error_class);
  const std::string place = process().was_initialized() ? text("rank ", registry().self(), ": ") : "";
  const std::string words = text(place, call, ": ", cause);
  recent_errors.remember(code, words);
  return dispatch(code, words, scope);
}

}  // namespace

FaultHook& fault_hook() {
  thread_local FaultHook hook;
  return hook;
}

int error_code(ErrorClass error_class) {
  for (const KnownError& known : known_errors) {
    if (known.error_class == error_class) return known.code;
  }
  return MPI_ERR_UNKNOWN;
}

int checked_error_code(int code) { return known_error(code).code; }

std::string error_string(int code) {
  if (const char* recent = recent_errors.find(code)) return recent;
  return text(known_error(code).name, ": ", known_error(code).description);
}

Communicator* scope_of_comm(MPI_Comm comm) { return registry().communicators.find(handle_in<Communicator>(comm)); }

Communicator* scope_of_requests(const MPI_Request* requests, int count) {
  for (int i = 0; process().job != nullptr && requests != nullptr && i < count; ++i) {
    const mpi::Request* request = process().job->core.requests.find(handle_in<mpi::Request>(requests[i]));
    if (request != nullptr) return request->communicator.get();
  }
  return nullptr;
}

Failure failure_of(const char* call, const std::exception& error, Communicator* scope) {
  if (const auto* located = dynamic_cast<const mpi::CommunicatorError*>(&error)) scope = located->communicator.get();
  if (const auto* ours = dynamic_cast<const Error*>(&error)) {
    return fail_call(call, ours->error_class(), error.what(), scope);
  }
  const bool lacks_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  return lacks_memory ? fail_call(call, ErrorClass::no_mem, "out of memory", scope)
                      : fail_call(call, ErrorClass::other, error.what(), scope);
}

Failure failure_of_fault(const char* call, Communicator* scope) {
  return fail_call(call, ErrorClass::try_reload, mpi::fault_text, scope);
}

int report(const Failure& failure) {
  if (failure.handler != nullptr) {
    MPI_Comm comm = failure.comm;
    int code = failure.code;
    failure.handler(&comm, &code);
  }
  if (const FaultHook& hook = fault_hook(); failure.is_for_resilient_loop && hook.function != nullptr) {
    hook.function(hook.state);
  }
  return failure.code;
}

int call_error_handler(MPI_Comm comm, int code) {
  constexpr const char* call = "MPI_Comm_call_errhandler";
  Failure failure{};
  int result = MPI_SUCCESS;
  {
    const std::lock_guard held(process().lock);
    try {
      active_job();
      failure = dispatch(code, text("rank ", registry().self(), ": ", call, ": error code ", code), &comm_in(comm));
    } catch (const std::exception& error) {
      failure = failure_of(call, error, scope_of_comm(comm));
      result = failure.code;
    }
  }
  report(failure);
  return result;
}

}  // namespace encore::bindings
