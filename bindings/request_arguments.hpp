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

template <typename Status>
Status& real_status(Status* c) {
  if (c == nullptr || c == MPI_STATUS_IGNORE) fail(ErrorClass::arg, "the status is null or MPI_STATUS_IGNORE");
  return *c;
}

inline mpi::Status status_in(const MPI_Status* c) {
  const auto high = static_cast<std::uint32_t>(count_high(real_status(c)));
  const int nobody_or_source = c->MPI_SOURCE == MPI_PROC_NULL ? mpi::proc_null : c->MPI_SOURCE;
  return {.source = c->MPI_SOURCE == MPI_ANY_SOURCE ? mpi::any_source : nobody_or_source,
          .tag = c->MPI_TAG == MPI_ANY_TAG ? mpi::any_tag : c->MPI_TAG,
          .bytes = std::int64_t{high >> 1} << 32 | static_cast<std::uint32_t>(count_low(*c)),
          .cancelled = (high & 1) != 0};
}

inline void set_count(MPI_Status& c, std::int64_t bytes, bool is_cancelled) {
  count_low(c) = static_cast<int>(bytes);
  count_high(c) = static_cast<int>(bytes >> 32 << 1 | (is_cancelled ? 1 : 0));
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
    set_count(c, status.bytes, status.cancelled);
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

inline mpi::Request& required(mpi::Request* request) {
  if (request == nullptr) fail(ErrorClass::request, "the request is MPI_REQUEST_NULL");
  return *request;
}

template <typename Handle>
class RequestArray {
 public:
  RequestArray(Job& job, std::span<Handle> handles) : job_(job), handles_(handles) {}

  [[nodiscard]] int size() const { return static_cast<int>(handles_.size()); }
  [[nodiscard]] mpi::Request* find(int index) const {
    mpi::Request* request = request_in(job_, handles_[index]);
    return request != nullptr && request->kind != mpi::Request::Kind::inactive ? request : nullptr;
  }
  void clear(int index) { handles_[index] = MPI_REQUEST_NULL; }

  /// It may be inactive, but not null.
  [[nodiscard]] mpi::Request& at(int index) const { return required(request_in(job_, handles_[index])); }

 private:
  Job& job_;
  std::span<Handle> handles_;
};

using RequestList = RequestArray<MPI_Request>;

struct SeenRequests : RequestArray<const MPI_Request>, mpi::OnlyLooking {
  using RequestArray::RequestArray;
};

}  // namespace encore::bindings
