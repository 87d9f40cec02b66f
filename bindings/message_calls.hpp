// What the tables of point-to-point calls need beyond their arguments: matched messages, attached buffers, partitions.
#pragma once

#include "bindings/datatype_arguments.hpp"
#include "bindings/request_arguments.hpp"
#include "mpi/p2p/partitioned.hpp"

namespace encore::bindings {

inline mpi::Handle message_out(Job& job, mpi::Communicator& comm, const mpi::Status& found) {
  if (found.source == mpi::proc_null) return mpi::message_of_nobody_handle;
  return registry().messages.add(job.core.point_to_point.set_aside(comm, found));
}

inline mpi::Request& start_matched(Job& job, HeldHandle<mpi::MatchedMessage>& message, const mpi::Buffer& buffer) {
  mpi::Request& request = job.core.point_to_point.start_matched(message.object(), buffer, registry().alone());
  message.free();
  return request;
}

inline void await(Job& job, const mpi::Request& request, StatusList status) {
  MPI_Request handle = handle_out<mpi::Request>(request.handle);
  int index = 0;
  const Ref<mpi::Communicator> comm = request.communicator;  // the message's handle, which led to it, is gone
  try {
    job.core.completion.any(mpi::Blocking::yes, RequestList(job, {&handle, 1}), index, status);
  } catch (const Error& error) {
    throw mpi::CommunicatorError(error, comm);
  }
}

inline mpi::SendBuffer send_buffer_in(void* address, std::int64_t bytes) {
  const bool is_from_loop = registry().origin() == mpi::Origin::loop;
  if (address == MPI_BUFFER_AUTOMATIC) return {address, 0, true, is_from_loop};
  return {address, array_in(static_cast<std::byte*>(address), count_in(bytes, "size"), "buffer").size(), false,
          is_from_loop};
}

template <typename Size>
void send_buffer_out(const mpi::SendBuffer& buffer, void*& address, Size& size) {
  address = buffer.address;
  store_count(size, static_cast<std::int64_t>(buffer.bytes));
}

inline mpi::Request& prepare_partitioned(Job& job, mpi::Communicator& comm, mpi::Side side, const mpi::Message& whole,
                                         int partitions) {
  if (whole.rank == mpi::any_source) fail(ErrorClass::rank, "a partitioned receive cannot be from MPI_ANY_SOURCE");
  return mpi::prepare_partitioned(job.core.engine, job.core.requests, comm, side, whole, partitions);
}

}  // namespace encore::bindings
