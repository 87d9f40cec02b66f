// The standard's sends, receives and probes. Ranks and tags have been checked.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "mpi/objects/communicator.hpp"
#include "mpi/p2p/engine.hpp"
#include "mpi/p2p/requests.hpp"

namespace encore::mpi {

/// One side of a message: the data, the other rank and the tag.
struct Message {
  Buffer buffer;
  int rank;
  int tag;
};

class PointToPoint {
 public:
  PointToPoint(Engine& engine, Requests& requests) : engine_(engine), requests_(requests) {}

  void send(const Communicator& comm, const Message& message, Synchrony synchrony = Synchrony::standard);
  /// These three set `status` before they fail for a message that does not fit.
  void receive(const Communicator& comm, const Message& message, Status& status);
  void exchange(const Communicator& comm, const Message& outgoing, const Message& incoming, Status& status);
  void exchange_in_place(const Communicator& comm, const Message& outgoing, const Message& incoming, Status& status);

  Request& start_send(Communicator& comm, const Message& message, Synchrony synchrony = Synchrony::standard);
  Request& start_receive(Communicator& comm, const Message& message);

  Status probe(const Communicator& comm, int source, int tag);
  std::optional<Status> try_probe(const Communicator& comm, int source, int tag);

  /// A send is never cancelled; it completes as usual.
  void cancel(Request& request);

  /// Buffered sends copy to the heap. The attached buffer only sets how much they may hold, and is never touched.
  void attach_buffer(std::span<std::byte> buffer);
  /// Waits until all buffered messages have left.
  std::span<std::byte> detach_buffer();
  [[nodiscard]] const std::optional<std::span<std::byte>>& attached_buffer() const { return attached_; }
  void forget_buffer() { attached_.reset(); }
  void send_buffered(Communicator& comm, const Message& message);
  Request& start_buffered(Communicator& comm, const Message& message);

 private:
  void start_send(Transfer& transfer, const Communicator& comm, const Message& message, Synchrony synchrony);
  void start_receive(Transfer& transfer, const Communicator& comm, const Message& message);
  std::optional<Status> look_for(const Communicator& comm, int source, int tag);
  std::size_t buffered_bytes();

  Engine& engine_;
  Requests& requests_;
  std::optional<std::span<std::byte>> attached_;
};

}  // namespace encore::mpi
