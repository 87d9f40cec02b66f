// A memory file for one image, and this process's mapping of it. It is reused from epoch to epoch, because the first
// touch of a page costs several times a copy.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "support/descriptor.hpp"

namespace encore::store {

/// Gives a memory file pages for at least `bytes`, and returns its size. With too little memory it fails, and leaves
/// the file as it was. `rivals` other processes may be doing the same.
std::uint64_t fit_memory_file(const Descriptor& file, std::uint64_t bytes, int rivals);

class Buffer {
 public:
  explicit Buffer(Descriptor file) : file_(std::move(file)) {}
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  /// The first `bytes`, which the file has already.
  std::span<const std::byte> contents(std::uint64_t bytes);
  /// Room to overwrite. It fails as fit_memory_file() does.
  std::span<std::byte> room(std::uint64_t bytes, int rivals);

 private:
  void map(std::uint64_t bytes);

  Descriptor file_;
  std::byte* data_ = nullptr;
  std::uint64_t mapped_bytes_ = 0;
};

}  // namespace encore::store
