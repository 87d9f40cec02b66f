// What a region holds: views in their places, and what else also() adds.
#pragma once

#include "array.hpp"
#include "extents.hpp"

namespace encore::kokkos::detail {

/// Something from also() that is no allocation of Kokkos's.
struct Extra {
  static constexpr std::size_t most_kept_bytes = 16384;

  Array array;
  void* container = nullptr;  // if it can change its size
  Array (*resized)(void* container, const std::size_t* count) = nullptr;
  bool is_value = false;
  std::size_t kept_at = 0;  // where the region keeps the value as it left it, for when its loop is over

  bool is_kept() const { return is_value && array.shape.element_bytes <= most_kept_bytes; }
  const void* identity() const { return container != nullptr ? container : array.data; }
  Array current() const { return container != nullptr ? resized(container, nullptr) : array; }
};

/// What its runs have shown of a place that was passed to transient(). The numbers are stored.
enum class Habit : std::int64_t {
  unknown = 0,
  stays = 1,       // it keeps its allocation
  swaps = 2,       // it hands its allocation on, and whether that is in use then is open
  swaps_dead = 3,  // the region writes the other half
  swaps_live = 4,  // the region writes this half
};

/// A view's place in a region: the lambda's in the order of its captures, then those from also() and transient().
struct Place {
  // As of the last run:
  Allocation* allocation = nullptr;  // null if it has been freed; good only until the program runs again
  const Record* record = nullptr;
  Serial serial = 0;
  std::int64_t offset = 0;
  bool called_transient = false;
  bool transient = false;  // called so, and with no sign that it is the live half of a swapped pair
  bool transient_for_good = false;

  // Over all runs:
  std::size_t first_bytes = 0;
  Extents extents = {};  // none unless two runs showed the same
  int extents_shown = 0;
  Serial extents_serial = 0;  // the allocation that showed them last
  bool is_reshaped = false;
  Habit habit = Habit::unknown;
};

}  // namespace encore::kokkos::detail
