// Sleeping on a word that processes share.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace encore {

/// Sleeps while `word` holds `expected`, for at most `timeout`. It may return early.
void futex_wait(const std::atomic<std::uint32_t>& word, std::uint32_t expected, std::chrono::nanoseconds timeout);
void futex_wake_all(const std::atomic<std::uint32_t>& word);

/// Tells the processor that this is a spin loop.
inline void cpu_relax() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace encore
