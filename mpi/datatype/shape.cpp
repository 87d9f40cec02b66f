#include "mpi/datatype/shape.hpp"

#include <algorithm>
#include <utility>

#include "support/error.hpp"

namespace encore::mpi {
namespace {

[[noreturn]] void fail_too_large() {
  fail(ErrorClass::value_too_large, "the datatype's size, bounds or extent would exceed the limit of 2^63 - 1 bytes");
}

/// Every Bounds is made here, so extent() never overflows.
Bounds checked_bounds(std::int64_t lower, std::int64_t upper) {
  std::int64_t extent = 0;
  if (__builtin_sub_overflow(upper, lower, &extent)) fail_too_large();
  return {lower, upper};
}

Bounds moved(Bounds bounds, std::int64_t lower_by, std::int64_t upper_by) {
  return checked_bounds(checked_sum(bounds.lower, lower_by), checked_sum(bounds.upper, upper_by));
}

/// Moves the bounds that exist: a type without data has no true bounds, and a void one has none at all.
void move_bounds(Shape& shape, std::int64_t lower_by, std::int64_t upper_by) {
  if (!shape.is_void()) shape.bounds = moved(shape.bounds, lower_by, upper_by);
  if (shape.size > 0) shape.true_bounds = moved(shape.true_bounds, lower_by, upper_by);
}

Bounds hull(Bounds a, Bounds b) { return checked_bounds(std::min(a.lower, b.lower), std::max(a.upper, b.upper)); }

}  // namespace

std::int64_t checked_sum(std::int64_t a, std::int64_t b) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) fail_too_large();
  return sum;
}

std::int64_t checked_product(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) fail_too_large();
  return product;
}

Shape shifted(Shape shape, std::int64_t displacement) {
  move_bounds(shape, displacement, displacement);
  shape.layout = shifted(std::move(shape.layout), displacement);
  return shape;
}

Shape repeated(const Shape& shape, std::int64_t count, std::int64_t stride) {
  if (count == 0 || shape.is_void()) return {};
  Shape result = shape;
  result.size = checked_product(shape.size, count);
  result.elements = shape.elements * count;
  const std::int64_t last = checked_product(count - 1, stride);
  move_bounds(result, std::min<std::int64_t>(last, 0), std::max<std::int64_t>(last, 0));
  result.layout = repeated(shape.layout, count, stride);
  return result;
}

Shape resized(Shape shape, std::int64_t lb, std::int64_t extent) {
  shape.bounds = {lb, checked_sum(lb, extent)};
  shape.has_markers = true;
  return shape;
}

Shape padded(Shape shape) {
  const std::int64_t excess = shape.bounds.extent() % shape.alignment;
  if (!shape.has_markers && excess != 0) shape.bounds = moved(shape.bounds, 0, shape.alignment - excess);
  return shape;
}

void ShapeChain::append(Shape part) {
  if (part.is_void()) return;
  if (whole_.is_void() || (part.has_markers && !whole_.has_markers)) {
    whole_.bounds = part.bounds;
  } else if (part.has_markers == whole_.has_markers) {
    whole_.bounds = hull(whole_.bounds, part.bounds);
  }
  whole_.has_markers = whole_.has_markers || part.has_markers;
  if (part.size == 0) return;

  whole_.true_bounds = whole_.size == 0 ? part.true_bounds : hull(whole_.true_bounds, part.true_bounds);
  whole_.size = checked_sum(whole_.size, part.size);
  whole_.elements += part.elements;
  whole_.alignment = std::max(whole_.alignment, part.alignment);
  loops_.append(std::move(part.layout));
}

Shape ShapeChain::finish() && {
  whole_.layout = std::move(loops_).finish();
  return std::move(whole_);
}

}  // namespace encore::mpi
