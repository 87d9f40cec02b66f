// Proof that a packet comes from a holder of the job's key: SipHash, from libsodium, under a key derived from it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "transport/directory.hpp"

namespace encore::ofi {

class Seal {
 public:
  /// Loads libsodium. It seals nothing until it has a key.
  Seal();

  void set_key(const transport::Key& job_key);

  [[nodiscard]] std::uint64_t of(std::span<const std::byte> bytes) const {
    std::uint64_t seal = 0;
    short_hash_(&seal, bytes.data(), bytes.size(), key_.data());
    return seal;
  }

 private:
  using ShortHash = int(void* out, const void* in, unsigned long long bytes, const void* key);
  using Hash = int(void* out, std::size_t out_bytes, const void* in, unsigned long long bytes, const void* key,
                   std::size_t key_bytes);

  ShortHash* short_hash_;
  Hash* hash_;
  std::array<std::byte, 16> key_{};
};

}  // namespace encore::ofi
