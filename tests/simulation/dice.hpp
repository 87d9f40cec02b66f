#pragma once

#include <cstdint>

namespace encore::simulation {

/// SplitMix64. The standard's distributions differ between libraries, and its engines are slow to seed.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  int below(int limit) {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return static_cast<int>((bits >> 32) * limit >> 32);
  }
  bool one_in(int chances) { return below(chances) == 0; }

 private:
  std::uint64_t state_;
};

}  // namespace encore::simulation
