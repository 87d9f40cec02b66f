// A place that keeps whole epochs. A flush and a resume are the same copy, in opposite directions:
// `to.store(*from.open(epoch))`. Failures are Errors that name the cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "support/ids.hpp"

namespace encore::store {

struct EpochFacts {
  Epoch epoch{};
  int ranks = 0;
  std::uint64_t unique_numbers = 0;  // the job had used at most this many, so one that resumes must not reuse them
};

/// One epoch of a level, which stays as it is while this lives.
class HeldEpoch {
 public:
  using Sink = std::function<void(std::span<const std::byte>)>;

  virtual ~HeldEpoch() = default;
  [[nodiscard]] virtual EpochFacts facts() const = 0;
  [[nodiscard]] virtual std::uint64_t image_bytes(int rank) const = 0;
  /// Gives the rank's image to `sink` piece by piece, and never more than image_bytes(). If it fails, even at the
  /// end, none of the pieces may be trusted.
  virtual void read(int rank, const Sink& sink) const = 0;
};

class Level {
 public:
  virtual ~Level() = default;
  /// Newest first.
  [[nodiscard]] virtual std::vector<Epoch> epochs() const = 0;
  /// Null if the level no longer has that epoch.
  virtual std::unique_ptr<HeldEpoch> open(Epoch epoch) = 0;
  /// Takes the whole epoch, or fails and has what it had before.
  virtual void store(const HeldEpoch& source) = 0;
};

}  // namespace encore::store
