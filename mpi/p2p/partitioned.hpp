// Partitioned sends and receives. The data goes as one message, once all of its partitions are ready.
#pragma once

#include <cstdint>

#include "mpi/p2p/point_to_point.hpp"

namespace encore::mpi {

enum class Side : bool { send, receive };

/// `whole.buffer` has all partitions. The n-th send to a rank with a tag meets the n-th such receive there.
Request& prepare_partitioned(Engine& engine, Requests& requests, Communicator& comm, Side side, const Message& whole,
                             int partitions);

void mark_ready(Request& send, int partition);
bool has_arrived(Engine& engine, const Request& receive, int partition);

}  // namespace encore::mpi
