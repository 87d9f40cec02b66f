#include "runtime/store/disk/checksum.hpp"

#include <fcntl.h>
#include <xxhash.h>

#include <array>
#include <cinttypes>
#include <cstdio>
#include <new>
#include <vector>

#include "support/descriptor.hpp"

namespace encore::store::disk {

Checksum::Checksum() : state_(XXH3_createState(), [](XXH3_state_t* state) { XXH3_freeState(state); }) {
  if (!state_) throw std::bad_alloc();
  XXH3_64bits_reset(state_.get());
}

void Checksum::add(std::span<const std::byte> bytes) { XXH3_64bits_update(state_.get(), bytes.data(), bytes.size()); }

std::string Checksum::digits() const {
  std::array<char, 17> digits{};
  std::snprintf(digits.data(), digits.size(), "%016" PRIx64, XXH3_64bits_digest(state_.get()));
  return digits.data();
}

std::string checksum_of_file(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  Checksum checksum;
  std::vector<std::byte> room(std::size_t{64} << 10);
  ssize_t count = 0;
  while ((count = ::read(file.get(), room.data(), room.size())) > 0) checksum.add(std::span(room).first(count));
  return count == 0 ? checksum.digits() : "";
}

}  // namespace encore::store::disk
