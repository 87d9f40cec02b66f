#pragma once

#include "mpi/objects/communicator.hpp"

namespace encore::mpi {

/// What a matched probe has found. It waits under a context of its own, where no other receive can meet it.
struct MatchedMessage : RefCounted {
  Ref<Communicator> communicator;  // null for MPI_MESSAGE_NO_PROC
  Context context{};
  int source = 0;
  int tag = 0;
};

}  // namespace encore::mpi
