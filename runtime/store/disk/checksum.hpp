// XXH3 with 64 bits, written as `xxhsum -H3` writes it.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

struct XXH3_state_s;

namespace encore::store::disk {

class Checksum {
 public:
  Checksum();
  void add(std::span<const std::byte> bytes);
  [[nodiscard]] std::string digits() const;

 private:
  std::unique_ptr<XXH3_state_s, void (*)(XXH3_state_s*)> state_;
};

/// Empty if the file cannot be read.
std::string checksum_of_file(const std::string& path);

}  // namespace encore::store::disk
