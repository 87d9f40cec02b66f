#include "support/bulk_copy.hpp"

#include <cstdint>
#include <cstring>

#include "support/memory.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace encore {

#ifdef __x86_64__
namespace {

constexpr std::size_t streaming_bytes = std::size_t{8} << 20;

// glibc's own streaming loop interleaves pages, and on AMD processors is four times slower when the target lies just
// ahead of the source within a page. That is the usual case between a malloc'ed block and an image.
[[gnu::target("avx")]] void stream(std::byte* to, const std::byte* from, std::size_t bytes) {
  std::size_t done = -reinterpret_cast<std::uintptr_t>(to) % cache_line_bytes;
  std::memcpy(to, from, done);
  for (; done + cache_line_bytes <= bytes; done += cache_line_bytes) {
    const auto* source = reinterpret_cast<const __m256i_u*>(from + done);
    auto* target = reinterpret_cast<__m256i*>(to + done);
    const __m256i low = _mm256_loadu_si256(source);
    const __m256i high = _mm256_loadu_si256(source + 1);
    _mm256_stream_si256(target, low);
    _mm256_stream_si256(target + 1, high);
  }
  _mm_sfence();  // no later store, such as a vote, may be seen before these
  std::memcpy(to + done, from + done, bytes - done);
}

}  // namespace
#endif

void bulk_copy(void* to, const void* from, std::size_t bytes) {
#ifdef __x86_64__
  if (bytes >= streaming_bytes && __builtin_cpu_supports("avx")) {
    return stream(static_cast<std::byte*>(to), static_cast<const std::byte*>(from), bytes);
  }
#endif
  if (bytes != 0) std::memcpy(to, from, bytes);
}

}  // namespace encore
