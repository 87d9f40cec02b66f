// A sum that tells one set of views from another, whatever their order, at almost no cost. Its terms are squares, since
// records tend to lie at equal distances.
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "spaces.hpp"
#include "words.hpp"

namespace encore::kokkos::detail {

/// The first two words of a view.
struct ViewStart {
  const Record* record;
  Word data;
};

inline std::uint64_t signature_of(const Record* record) {
  const std::uint64_t low = static_cast<std::uint32_t>(word_of(record));
  return low * low;
}

/// Copies the starts of `count` views that are `step` bytes apart, and returns their signature.
inline std::uint64_t gather(const char* from, std::size_t step, std::size_t count, ViewStart* to) {
  ViewStart* const end = to + count;
  std::uint64_t signature = 0;
#ifdef __SSE2__
  __m128i sums = _mm_setzero_si128();
  const auto take_two = [&](std::size_t first) {
    const __m128i a = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + first * step));
    const __m128i b = _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + (first + 1) * step));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to + first), a);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to + first + 1), b);
    const __m128i records = _mm_unpacklo_epi64(a, b);
    sums = _mm_add_epi64(sums, _mm_mul_epu32(records, records));
  };
  for (; end - to >= 4; to += 4, from += 4 * step) take_two(0), take_two(2);  // -O2 does not unroll
  signature = static_cast<std::uint64_t>(sums[0]) + static_cast<std::uint64_t>(sums[1]);
#endif
  for (; to != end; ++to, from += step) {
    std::memcpy(to, from, sizeof *to);
    signature += signature_of(reinterpret_cast<const Record*>(word_at(from, 0)));
  }
  return signature;
}

}  // namespace encore::kokkos::detail
