// The extents of a captured view. They follow its first two words, but so may anything else, since we do not know where
// the view ends. So they are believed only if they fill the allocation exactly.
#pragma once

#include <array>
#include <string>

#include "elements.hpp"

namespace encore::kokkos::detail {

/// Kokkos keeps an extent in 32 or 64 bits, by the rank. Zeroes count for nothing.
using Extents = std::array<std::uint32_t, 8>;

/// Those of `candidates` that span the allocation, or none.
inline Extents extents_of(Allocation& allocation, const Extents& candidates) {
  element_type(allocation);
  const std::size_t whole = allocation.record->size();  // which Kokkos may have rounded up to words
  std::size_t bytes = allocation.element_bytes;
  Extents extents = {};
  std::size_t rank = 0;
  for (const std::uint32_t extent : candidates) {
    if (bytes + sizeof(Word) > whole) break;
    if (extent != 0 && __builtin_mul_overflow(bytes, extents[rank++] = extent, &bytes)) return {};
  }
  return bytes != 0 && whole - bytes < sizeof(Word) ? extents : Extents{};
}

inline std::string text_of(const Extents& extents) {
  std::string text;
  for (const std::uint32_t extent : extents) {
    if (extent != 0) (text += text.empty() ? "" : " x ") += std::to_string(extent);
  }
  return text;
}

}  // namespace encore::kokkos::detail
