// The predefined reduction operations. A result's bits depend on its two operands alone: not on alignment, length or
// place in the array, nor on the processor's vector width.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "mpi/datatype/basic.hpp"

namespace encore::mpi {

enum class BuiltinOp : std::uint8_t {
  max,
  min,
  sum,
  prod,
  land,
  band,
  lor,
  bor,
  lxor,
  bxor,
  minloc,
  maxloc,
  replace,
  no_op,
};

inline constexpr std::size_t builtin_op_count = static_cast<std::size_t>(BuiltinOp::no_op) + 1;

/// The standard's spelling, such as "MPI_SUM".
std::string_view name_of(BuiltinOp op);

/// out[i] = left[i] op right[i], for elements one extent apart and at any alignment. `out` may be `left` or `right`
/// but must not overlap them otherwise. Signed overflow wraps. `replace` gives right[i] and `no_op` gives left[i].
using Kernel = void (*)(const void* left, const void* right, void* out, std::size_t count);

/// The fastest kernel that this processor can run; null if the standard doesn't define `op` for `basic`.
Kernel find_kernel(BuiltinOp op, Basic basic);

/// Whether a type is one of the integers, which no operation rounds.
bool is_integral(Basic basic);

enum class VectorWidth : std::uint8_t { bytes16, bytes32, bytes64 };

/// The widest vectors that this processor has.
VectorWidth widest_vectors();

/// The kernel for one width, which must not exceed widest_vectors().
Kernel find_kernel(BuiltinOp op, Basic basic, VectorWidth width);

}  // namespace encore::mpi
