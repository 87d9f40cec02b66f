// Picks the index out of an image that passes by in pieces.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "runtime/store/image.hpp"

namespace encore::store::disk {

class IndexCollector {
 public:
  /// Returns whether it needs more. It fails as index_bytes() does.
  bool add(std::span<const std::byte> piece) {
    while (!piece.empty() && start_.size() < wanted_) {
      const auto taken = piece.first(std::min(piece.size(), wanted_ - start_.size()));
      start_.insert(start_.end(), taken.begin(), taken.end());
      piece = piece.subspan(taken.size());
      if (start_.size() == image_head_bytes) wanted_ = index_bytes(start_);
    }
    return start_.size() < wanted_;
  }

  /// Their names last as long as this does.
  [[nodiscard]] std::vector<Part> parts(std::uint64_t image_bytes) const { return read_index(start_, image_bytes); }

 private:
  std::vector<std::byte> start_;
  std::size_t wanted_ = image_head_bytes;
};

}  // namespace encore::store::disk
