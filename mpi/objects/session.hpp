#pragma once

#include "mpi/objects/communicator.hpp"

namespace encore::mpi {

struct Session : RefCounted {
  explicit Session(Ref<Communicator> own) : scope(std::move(own)) {}

  /// No handle names it. It has the session's error handler.
  Ref<Communicator> scope;
};

}  // namespace encore::mpi
