// Strong integer types that several layers share.
#pragma once

#include <cstdint>
#include <type_traits>

namespace encore {

/// A place in this process's table of peers. The processes of its own job come first, by launch rank, and a
/// replacement takes the place of the process that it replaces.
enum class ProcessId : std::int32_t {};
/// The number of committed checkpoints.
enum class Epoch : std::int32_t {};
/// The number of recoveries that have begun.
enum class Generation : std::uint32_t {};
/// Keeps one communicator's messages apart from every other's. A job never uses one twice.
enum class Context : std::uint64_t {};

template <typename Id>
constexpr std::underlying_type_t<Id> number(Id id) {
  return static_cast<std::underlying_type_t<Id>>(id);
}

template <typename Id>
constexpr Id successor(Id id) {
  return Id{number(id) + 1};
}

}  // namespace encore
