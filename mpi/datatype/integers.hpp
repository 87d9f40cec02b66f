// A view of a program's array of counts or displacements, which has 32 bits in most calls and 64 in the large ones.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>

namespace encore::mpi {

class Integers {
 public:
  Integers() = default;
  template <typename Array>
  requires requires(const Array& array) { std::data(array); }
  Integers(const Array& array)  // NOLINT(google-explicit-constructor): converts as a span does
      : data_(std::data(array)), size_(std::size(array)), is_wide_(sizeof *std::data(array) == sizeof(std::int64_t)) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  std::int64_t operator[](std::size_t index) const {
    if (!is_wide_) return static_cast<const int*>(data_)[index];
    std::int64_t value = 0;  // the array may be of long or of long long
    std::memcpy(&value, static_cast<const std::byte*>(data_) + index * sizeof value, sizeof value);
    return value;
  }

 private:
  const void* data_ = nullptr;
  std::size_t size_ = 0;
  bool is_wide_ = false;
};

}  // namespace encore::mpi
