// Digests of an allocation's bytes, which tell later whether it has been written, and how much of it.
#pragma once

#include <algorithm>
#include <vector>

#include "allocations.hpp"

namespace encore::kokkos::detail {

/// Calls `visit(std::uint64_t)` with the digest of each 64 bytes.
template <typename Visit>
void digest_lines(Allocation& allocation, const Visit& visit) {
  constexpr std::size_t line_bytes = 64;
  constexpr std::size_t chunk_bytes = 1 << 20;
  const Record& record = *allocation.record;
  const bool is_host = is_record_of<Kokkos::HostSpace>(record);
  if (!is_host) Kokkos::fence();
  std::vector<char> staging(is_host ? 0 : std::min(chunk_bytes, record.size()));
  for (std::size_t start = 0; start < record.size(); start += chunk_bytes) {
    const std::size_t bytes = std::min(chunk_bytes, record.size() - start);
    const char* chunk = static_cast<const char*>(record.data()) + start;
    if (!is_host) space_of(allocation).copy_to_host(staging.data(), chunk, bytes), chunk = staging.data();
    for (std::size_t at = 0; at < bytes; at += line_bytes) {
      visit(digest_bytes(0, chunk + at, std::min(line_bytes, bytes - at)));
    }
  }
}

inline std::uint64_t digest_of(Allocation& allocation) {
  std::uint64_t whole = 0;
  digest_lines(allocation, [&](std::uint64_t line) { whole = digest_word(whole, line); });
  return whole;
}

}  // namespace encore::kokkos::detail
