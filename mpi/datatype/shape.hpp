// What follows from a type map: size, bounds and layout. Constructors are compositions of the few steps here, and
// each step fails if a result would not fit in 64 bits.
#pragma once

#include <cstdint>

#include "mpi/datatype/layout.hpp"

namespace encore::mpi {

struct Bounds {
  std::int64_t lower = 0;
  std::int64_t upper = 0;

  [[nodiscard]] std::int64_t extent() const { return upper - lower; }
};

struct Shape {
  std::int64_t size = 0;
  Bounds bounds;
  Bounds true_bounds;
  bool has_markers = false;  ///< the bounds were set by resizing, so they override those of plain data
  std::int64_t alignment = 1;
  std::int64_t elements = 0;
  Loop layout;

  /// Whether the type map has no entry at all, not even a marker.
  [[nodiscard]] bool is_void() const { return size == 0 && !has_markers; }
};

std::int64_t checked_sum(std::int64_t a, std::int64_t b);
std::int64_t checked_product(std::int64_t a, std::int64_t b);

Shape shifted(Shape shape, std::int64_t displacement);
Shape repeated(const Shape& shape, std::int64_t count, std::int64_t stride);
Shape resized(Shape shape, std::int64_t lb, std::int64_t extent);
/// Rounds the extent up as a C compiler does for a struct, unless markers fix it.
Shape padded(Shape shape);

/// Joins type maps one after the other.
class ShapeChain {
 public:
  void append(Shape part);
  [[nodiscard]] Shape finish() &&;

 private:
  Shape whole_;
  LoopChain loops_;
};

}  // namespace encore::mpi
