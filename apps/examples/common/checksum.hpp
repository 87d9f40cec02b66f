// A checksum that depends on every bit of its values and on their places, but not on which rank holds them.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <cstring>

namespace example {

inline std::uint64_t scramble(std::uint64_t bits) {
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15U;
  return bits;
}

class Checksum {
 public:
  void add(std::uint64_t place, double value) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    sum_ += scramble(bits ^ scramble(place + 1));
  }

  /// Collective.
  std::uint64_t total() const {
    std::uint64_t result = 0;
    MPI_Allreduce(&sum_, &result, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return result;
  }

 private:
  std::uint64_t sum_ = 0;
};

}  // namespace example
