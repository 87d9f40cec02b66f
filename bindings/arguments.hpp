// Checks and conversions of plain arguments: pointers, arrays, counts, strings.
#pragma once

#include <mpi.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "mpi/objects/constants.hpp"
#include "support/error.hpp"

namespace encore::bindings {

static_assert(MPI_UNDEFINED == mpi::undefined, "it passes between the program and the core unconverted");

template <typename T>
T& out(T* pointer, const char* name) {
  if (pointer == nullptr) [[unlikely]] {
    fail(ErrorClass::arg, name, " is a null pointer");
  }
  return *pointer;
}

/// A program's function without its type, which the trampoline that calls it restores.
template <typename Function>
auto untyped(Function* function, const char* name) {
  return reinterpret_cast<void (*)()>(&out(function, name));
}

template <typename T>
std::span<T> array_in(T* items, std::int64_t length, const char* name) {
  if (length == 0) return {};
  return {&out(items, name), static_cast<std::size_t>(length)};
}

template <typename Count>
Count count_in(Count count, const char* name, ErrorClass error = ErrorClass::count) {
  if (count < 0) [[unlikely]] {
    fail(error, name, " is ", count, ", and must not be negative");
  }
  return count;
}

inline int any_tag_in(int tag, const char* name) {
  return tag == MPI_ANY_TAG ? mpi::any_tag : count_in(tag, name, ErrorClass::tag);
}

inline int rank_out(int rank) {
  if (rank == mpi::proc_null) return MPI_PROC_NULL;
  return rank == mpi::any_source ? MPI_ANY_SOURCE : rank;
}

/// MPI_UNDEFINED if there is none, or it does not fit.
template <typename Count>
void store_count(Count& place, std::optional<std::int64_t> value) {
  place = value && *value <= std::numeric_limits<Count>::max() ? static_cast<Count>(*value) : MPI_UNDEFINED;
}

/// Copies as much as fits in `room` characters with the final zero, and returns the length.
inline int copy_out(char* to, std::size_t room, std::string_view value) {
  const std::size_t length = value.copy(to, room - 1);
  to[length] = '\0';
  return static_cast<int>(length);
}

/// The standard cuts a long name, and drops its trailing spaces.
inline std::string object_name_in(std::string_view name) {
  name = name.substr(0, MPI_MAX_OBJECT_NAME - 1);
  return std::string(name.substr(0, name.find_last_not_of(' ') + 1));
}

inline void check_room(std::size_t room, std::size_t needed, const char* name) {
  if (room < needed) fail(ErrorClass::arg, name, " is ", room, ", but there are ", needed, " values to return");
}

inline void copy_all(std::span<const int> from, std::span<int> to, const char* length_name) {
  check_room(to.size(), from.size(), length_name);
  std::copy(from.begin(), from.end(), to.begin());
}

inline void copy_what_fits(std::span<const int> from, std::span<int> to) {
  std::copy_n(from.begin(), std::min(from.size(), to.size()), to.begin());
}

}  // namespace encore::bindings
