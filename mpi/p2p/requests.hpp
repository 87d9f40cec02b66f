// The operations that a program has started and not yet completed, by handle.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "mpi/objects/communicator.hpp"
#include "mpi/objects/handle_table.hpp"
#include "mpi/p2p/engine.hpp"
#include "mpi/p2p/transfer.hpp"

namespace encore::mpi {

struct Request {
  enum class Kind : std::uint8_t { unused, send, receive, collective };

  [[nodiscard]] bool is_done() const { return kind == Kind::collective ? task->is_done() : transfer.is_done; }
  /// These two are for a request that is done.
  [[nodiscard]] Status status() const;
  [[nodiscard]] CommunicatorError error() const;

  Handle handle = Handle::null;
  Kind kind = Kind::unused;
  bool is_detached = false;
  Ref<Communicator> communicator;
  Ref<const Datatype> type;
  Transfer transfer{};
  std::unique_ptr<Task> task;
  std::vector<std::byte> copy;  // a buffered send's data
};

class Requests {
 public:
  Requests() : requests_(1) {}

  Request& add(Request::Kind kind, Communicator& communicator) {
    if (unused_.empty()) [[unlikely]] {
      grow();
    }
    Request& request = *unused_.back();
    unused_.pop_back();
    request.kind = kind;
    request.communicator = Ref(&communicator);
    return request;
  }

  /// Null for a null, freed or garbage handle.
  [[nodiscard]] Request* find(Handle handle) const {
    Request* request = slot_of(handle) < requests_.size() ? requests_[slot_of(handle)].get() : nullptr;
    const bool is_live = request != nullptr && request->handle == handle && request->kind != Request::Kind::unused;
    return is_live && !request->is_detached ? request : nullptr;
  }

  /// The request must be done, or abandoned by the engine.
  void remove(Request& request);
  /// Takes the handle from the program, and lets the operation finish by itself.
  void detach(Request& request);
  /// Removes the detached requests that are done, and returns the others.
  std::span<Request* const> unfinished_detached();
  /// A request that a rollback would lose. A detached send is none: its message counts as unreceived instead.
  const Request* find_active();
  /// Removes all, after the engine has abandoned them.
  void clear();

 private:
  void grow();

  std::vector<std::unique_ptr<Request>> requests_;
  std::vector<Request*> unused_;
  std::vector<Request*> detached_;
  std::size_t sweep_at_ = 0;
};

}  // namespace encore::mpi
