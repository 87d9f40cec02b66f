// The row types of the generated tables of constants.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "mpi/objects/registry.hpp"
#include "support/error.hpp"

namespace encore::bindings {

/// A table of these is in the order of the core's handles, so the null handle comes first.
struct PredefinedHandle {
  std::uint32_t bits;
  mpi::Handle handle;
};

struct KnownError {
  int code;
  std::optional<ErrorClass> error_class;
  const char* name;
  const char* description;
};

}  // namespace encore::bindings
