// The program's requests and statuses, as the core's completion calls want them.
#pragma once

#include <optional>
#include <span>

#include "bindings/errors.hpp"
#include "bindings/handles.hpp"

namespace encore::bindings {

// A status keeps its byte count and cancelled flag in two ints, as MPICH lays them out.
#ifdef MPI_ABI_VERSION
inline auto& count_low(auto& status) { return status.MPI_internal[0]; }
inline auto& count_high(auto& status) { return status.MPI_internal[1]; }
#else
inline auto& count_low(auto& status) { return status.count_lo; }
inline auto& count_high(auto& status) { return status.count_hi_and_cancelled; }
#endif

inline mpi::Status status_in(const MPI_Status* c) {
  if (c == nullptr || c == MPI_STATUS_IGNORE) fail(ErrorClass::arg, "the status is null or MPI_STATUS_IGNORE");
  const auto high = static_cast<std::uint32_t>(count_high(*c));
  return {.bytes = std::int64_t{high >> 1} << 32 | static_cast<std::uint32_t>(count_low(*c)),
          .cancelled = (high & 1) != 0};
}

class StatusList {
 public:
  StatusList(MPI_Status* statuses, int count) : statuses_(statuses) {
    if (statuses != MPI_STATUS_IGNORE && statuses == nullptr && count > 0) [[unlikely]] {
      fail(ErrorClass::arg, "the status is a null pointer; use MPI_STATUS_IGNORE or MPI_STATUSES_IGNORE");
    }
  }

  void set(int place, const mpi::Status& status) const {
    if (statuses_ == MPI_STATUS_IGNORE) return;
    MPI_Status& c = statuses_[place];
    c.MPI_SOURCE = rank_out(status.source);
    c.MPI_TAG = status.tag == mpi::any_tag ? MPI_ANY_TAG : status.tag;
    count_low(c) = static_cast<int>(status.bytes);
    count_high(c) = static_cast<int>(status.bytes >> 32 << 1 | (status.cancelled ? 1 : 0));
  }

  void set_error(int place, ErrorClass error) const {
    if (statuses_ != MPI_STATUS_IGNORE) statuses_[place].MPI_ERROR = error_code(error);
  }

 private:
  MPI_Status* statuses_;
};

/// Writes `value` to the program's status when the call ends, also by an error.
class StatusResult {
 public:
  explicit StatusResult(MPI_Status* status) : list_(status, 1) {}
  StatusResult(const StatusResult&) = delete;
  StatusResult& operator=(const StatusResult&) = delete;
  ~StatusResult() { list_.set(0, value); }

  /// Returns whether there was one.
  bool take(const std::optional<mpi::Status>& status) {
    if (status) value = *status;
    return status.has_value();
  }

  mpi::Status value;

 private:
  StatusList list_;
};

/// Null for MPI_REQUEST_NULL.
inline mpi::Request* request_in(Job& job, MPI_Request c) {
  if (c == MPI_REQUEST_NULL) return nullptr;
  mpi::Request* request = job.core.requests.find(handle_in<mpi::Request>(c));
  if (request == nullptr) [[unlikely]] {
    fail(ErrorClass::request, "the request is not active: it was completed, freed, lost in a recovery or never made");
  }
  return request;
}

class RequestList {
 public:
  RequestList(Job& job, std::span<MPI_Request> handles) : job_(job), handles_(handles) {}

  [[nodiscard]] int size() const { return static_cast<int>(handles_.size()); }
  [[nodiscard]] mpi::Request* find(int index) const { return request_in(job_, handles_[index]); }
  void clear(int index) { handles_[index] = MPI_REQUEST_NULL; }

  /// Of a list of one, which must not be null.
  [[nodiscard]] mpi::Request& only() const {
    if (handles_[0] == MPI_REQUEST_NULL) fail(ErrorClass::request, "the request is MPI_REQUEST_NULL");
    return *find(0);
  }

 private:
  Job& job_;
  std::span<MPI_Request> handles_;
};

}  // namespace encore::bindings
