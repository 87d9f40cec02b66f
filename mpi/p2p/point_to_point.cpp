#include "mpi/p2p/point_to_point.hpp"

#include <array>

namespace encore::mpi {
namespace {

constexpr Status status_of_nobody{.source = proc_null};

void finish_receive(const Transfer& receive, Status& status) {
  status = receive.status;
  if (status.error != ErrorClass::success) [[unlikely]] {
    throw error_of(receive);
  }
}

std::vector<std::byte> packed_copy(const Buffer& buffer) {
  std::vector<std::byte> copy(buffer.bytes());
  pack(buffer, 0, copy);
  return copy;
}

Buffer buffer_of(const std::vector<std::byte>& bytes) {
  return byte_buffer(bytes.data(), static_cast<std::int64_t>(bytes.size()));
}

}  // namespace

inline void PointToPoint::start_send(Transfer& transfer, const Communicator& comm, const Message& message,
                                     Synchrony synchrony) {
  if (message.rank == proc_null) [[unlikely]] {
    transfer.status = status_of_nobody;
    transfer.is_done = true;
    return;
  }
  engine_.messenger().start_send(transfer, comm.peers()[message.rank], {comm.context(), comm.rank(), message.tag},
                                 message.buffer, synchrony);
}

inline void PointToPoint::start_receive(Transfer& transfer, const Communicator& comm, const Message& message) {
  if (message.rank == proc_null) [[unlikely]] {
    transfer.status = status_of_nobody;
    transfer.is_done = true;
    return;
  }
  engine_.messenger().start_receive(transfer, {comm.context(), message.rank, message.tag}, message.buffer);
}

void PointToPoint::send(const Communicator& comm, const Message& message, Synchrony synchrony) {
  Transfer transfer;
  start_send(transfer, comm, message, synchrony);
  if (transfer.is_done) return;
  const Ref held(message.buffer.type);  // another thread may free it meanwhile
  engine_.wait_until([&] { return transfer.is_done; });
}

void PointToPoint::receive(const Communicator& comm, const Message& message, Status& status) {
  Transfer transfer;
  const Ref held(message.buffer.type);
  start_receive(transfer, comm, message);
  engine_.wait_until([&] { return transfer.is_done; });
  finish_receive(transfer, status);
}

void PointToPoint::exchange(const Communicator& comm, const Message& outgoing, const Message& incoming,
                            Status& status) {
  Transfer sending;
  Transfer receiving;
  const std::array held{Ref(outgoing.buffer.type), Ref(incoming.buffer.type)};
  start_send(sending, comm, outgoing, Synchrony::standard);
  start_receive(receiving, comm, incoming);
  engine_.wait_until([&] { return sending.is_done && receiving.is_done; });
  finish_receive(receiving, status);
}

void PointToPoint::exchange_in_place(const Communicator& comm, const Message& outgoing, const Message& incoming,
                                     Status& status) {
  const std::vector<std::byte> copy = packed_copy(outgoing.buffer);
  exchange(comm, {buffer_of(copy), outgoing.rank, outgoing.tag}, incoming, status);
}

Request& PointToPoint::start_send(Communicator& comm, const Message& message, Synchrony synchrony) {
  Request& request = requests_.add(Request::Kind::send, comm);
  start_send(request.transfer, comm, message, synchrony);
  if (!request.transfer.is_done) request.type = Ref(message.buffer.type);
  return request;
}

Request& PointToPoint::start_receive(Communicator& comm, const Message& message) {
  Request& request = requests_.add(Request::Kind::receive, comm);
  request.type = Ref(message.buffer.type);
  start_receive(request.transfer, comm, message);
  return request;
}

std::optional<Status> PointToPoint::look_for(const Communicator& comm, int source, int tag) {
  if (source == proc_null) return status_of_nobody;
  const Arrival* arrival = engine_.messenger().probe({comm.context(), source, tag});
  if (arrival == nullptr) return std::nullopt;
  return Status{arrival->envelope.source, arrival->envelope.tag, arrival->message_bytes};
}

Status PointToPoint::probe(const Communicator& comm, int source, int tag) {
  const Ref held(&comm);
  std::optional<Status> found;
  engine_.wait_until([&] { return (found = look_for(comm, source, tag)).has_value(); });
  return *found;
}

std::optional<Status> PointToPoint::try_probe(const Communicator& comm, int source, int tag) {
  const Ref held(&comm);
  std::optional<Status> found;
  engine_.test([&] { return (found = look_for(comm, source, tag)).has_value(); });
  return found;
}

void PointToPoint::cancel(Request& request) {
  if (request.kind == Request::Kind::collective) fail(ErrorClass::request, "a collective cannot be cancelled");
  if (request.kind != Request::Kind::receive) return;
  engine_.messenger().cancel_receive(request.transfer);
  shm::wake(engine_.mailbox());  // another thread may be waiting for it
}

void PointToPoint::attach_buffer(std::span<std::byte> buffer) {
  if (attached_) fail(ErrorClass::buffer, "a buffer is attached already; call MPI_Buffer_detach first");
  attached_ = buffer;
}

std::size_t PointToPoint::buffered_bytes() {
  std::size_t bytes = 0;
  for (const Request* request : requests_.unfinished_detached()) bytes += request->copy.size();
  return bytes;
}

std::span<std::byte> PointToPoint::detach_buffer() {
  if (!engine_.has_news()) engine_.wait_until([&] { return buffered_bytes() == 0; });
  return std::exchange(attached_, std::nullopt).value_or(std::span<std::byte>());
}

void PointToPoint::send_buffered(Communicator& comm, const Message& message) {
  if (message.rank == proc_null) return;
  if (!attached_) fail(ErrorClass::buffer, "no buffer is attached; call MPI_Buffer_attach first");
  const auto bytes = static_cast<std::size_t>(message.buffer.bytes());
  if (!engine_.test([&] { return buffered_bytes() + bytes <= attached_->size(); })) {
    fail(ErrorClass::buffer, bytes, " bytes don't fit the attached buffer of ", attached_->size(), ", of which ",
         buffered_bytes(), " are in use");
  }
  std::vector<std::byte> copy = packed_copy(message.buffer);
  Request& request = start_send(comm, {buffer_of(copy), message.rank, message.tag});
  request.copy = std::move(copy);
  requests_.detach(request);
}

Request& PointToPoint::start_buffered(Communicator& comm, const Message& message) {
  send_buffered(comm, message);
  return start_send(comm, {message.buffer, proc_null, message.tag});
}

}  // namespace encore::mpi
