#pragma once

#include <cstdint>

#include "support/ref.hpp"

namespace encore::mpi {

/// What a communicator wants done about errors. The bindings do it, since only they know the function's type.
struct ErrorHandler : RefCounted {
  enum class Kind : std::uint8_t { fatal, returns, aborts, user };
  using Function = void (*)();

  explicit ErrorHandler(Kind predefined) : kind(predefined) {}
  explicit ErrorHandler(Function user_function) : kind(Kind::user), function(user_function) {}

  Kind kind;
  Function function = nullptr;
};

}  // namespace encore::mpi
