#include "mpi/p2p/requests.hpp"

namespace encore::mpi {

Status Request::status() const {
  if (kind != Kind::collective) return transfer.status;
  return {.error = task->error() != nullptr ? task->error()->error_class() : ErrorClass::success};
}

[[gnu::noinline]] CommunicatorError Request::error() const {
  return {kind == Kind::collective ? *task->error() : error_of(transfer), communicator};
}

[[gnu::noinline]] void Requests::grow() {
  if (requests_.size() == handle_slots) {
    fail(ErrorClass::no_mem, "this process has ", handle_slots - 1, " requests, which is the limit; complete some");
  }
  auto request = std::make_unique<Request>();
  request->handle = Handle{static_cast<std::uint32_t>(requests_.size())};
  requests_.push_back(std::move(request));
  unused_.push_back(requests_.back().get());
}

void Requests::remove(Request& request) {
  request.handle = next_use_of(request.handle);
  request.kind = Request::Kind::unused;
  request.communicator = {};
  request.type = {};
  request.task.reset();
  if (request.is_detached) [[unlikely]] {
    request.is_detached = false;
    request.copy = std::vector<std::byte>();
  }
  unused_.push_back(&request);
}

void Requests::detach(Request& request) {
  request.is_detached = true;
  if (request.is_done()) return remove(request);
  detached_.push_back(&request);
  if (detached_.size() > sweep_at_) sweep_at_ = 2 * unfinished_detached().size();
}

std::span<Request* const> Requests::unfinished_detached() {
  std::erase_if(detached_, [this](Request* request) {
    if (!request->is_done()) return false;
    remove(*request);
    return true;
  });
  return detached_;
}

const Request* Requests::find_active() {
  if (unused_.size() + 1 == requests_.size()) return nullptr;
  unfinished_detached();
  for (const auto& request : requests_) {
    if (!request || request->kind == Request::Kind::unused) continue;
    if (!request->is_detached || request->kind != Request::Kind::send) return request.get();
  }
  return nullptr;
}

void Requests::clear() {
  detached_.clear();
  for (const auto& request : requests_) {
    if (request && request->kind != Request::Kind::unused) remove(*request);
  }
}

}  // namespace encore::mpi
