// Memory seen as machine words, and whether a word is an address.
#pragma once

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <encore/stages.hpp>
#include <string>
#include <string_view>

namespace encore::kokkos::detail {

using Word = std::uintptr_t;

inline Word word_at(const void* memory, std::size_t index) {
  Word word = 0;
  std::memcpy(&word, static_cast<const char*>(memory) + index * sizeof word, sizeof word);
  return word;
}

inline Word word_of(const void* address) { return reinterpret_cast<Word>(address); }

inline bool could_be_address(Word word) { return word % sizeof(Word) == 0 && word >= 0x10000; }

inline std::uint64_t digest_word(std::uint64_t digest, std::uint64_t word) {
  const std::uint64_t product = (digest ^ word) * 0x9e3779b97f4a7c15U + 1;
  return product ^ (product >> 32);
}

inline std::uint64_t digest_bytes(std::uint64_t digest, const char* memory, std::size_t bytes) {
  for (std::size_t i = 0; i < bytes / sizeof(Word); ++i) digest = digest_word(digest, word_at(memory, i));
  for (std::size_t i = bytes - bytes % sizeof(Word); i < bytes; ++i) digest = digest_word(digest, memory[i]);
  return digest;
}

inline std::string in_quotes(std::string_view text) { return '"' + std::string(text) + '"'; }

/// Reads at addresses that may be garbage. The kernel does the reading, through a pipe, and so nothing crashes.
class Probe {
 public:
  Probe() = default;
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  ~Probe() {
    for (const int end : ends_) {
      if (end >= 0) close(end);
    }
  }

  /// The word at `address`, if there is one.
  bool read(Word address, Word& word) {
    if (!could_be_address(address)) return false;
    if (ends_[0] < 0 && pipe2(ends_, O_CLOEXEC) != 0) {
      throw Error(std::string("the Kokkos bridge cannot make a pipe: ") + std::strerror(errno));
    }
    // Not write(), which the address sanitizer would check.
    return syscall(SYS_write, ends_[1], address, sizeof word) == sizeof word &&
           ::read(ends_[0], &word, sizeof word) == sizeof word;
  }

 private:
  int ends_[2] = {-1, -1};
};

}  // namespace encore::kokkos::detail
