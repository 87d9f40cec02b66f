// An array of any layout, rank and memory space, and its stored form: a header, then the elements without gaps.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "elements.hpp"
#include "spaces.hpp"

namespace encore::kokkos::detail {

inline constexpr std::size_t max_rank = 8;

/// Stored as it is; see docs/kokkos.md.
struct Shape {
  std::uint64_t format = 1;
  std::uint64_t element_bytes = 0;
  std::uint64_t rank = 0;
  std::uint64_t first_index_fastest = 0;
  std::uint64_t allocated = 0;
  std::array<std::uint64_t, 3> unused = {};
  std::array<std::uint64_t, max_rank> extents = {};

  std::size_t data_bytes() const {
    std::size_t bytes = allocated * element_bytes;
    for (std::size_t r = 0; r < rank; ++r) bytes *= extents[r];
    return bytes;
  }

  bool fits(const Shape& other) const {
    return element_bytes == other.element_bytes && rank == other.rank && extents == other.extents &&
           data_bytes() == other.data_bytes();
  }

  std::string text() const {
    if (allocated == 0) return "no memory";
    std::string sizes = rank == 0 ? "1" : "";
    for (std::size_t r = 0; r < rank; ++r) sizes += (r == 0 ? "" : " x ") + std::to_string(extents[r]);
    return sizes + " elements of " + std::to_string(element_bytes) + " bytes";
  }
};
static_assert(sizeof(Shape) == 128);

struct Array {
  Shape shape;
  std::array<std::size_t, max_rank> strides = {};  // in elements
  char* data = nullptr;
  const Space* space = nullptr;

  std::size_t stored_bytes() const { return sizeof shape + shape.data_bytes(); }
};

inline Array host_array(const void* data, std::size_t count, std::size_t element_bytes) {
  return {{1, element_bytes, 1, 0, 1, {}, {count}},
          {1},
          static_cast<char*>(const_cast<void*>(data)),
          &space<Kokkos::HostSpace>()};
}

template <typename View>
Array array_of(const View& view) {
  using Layout = typename View::array_layout;
  using Element = typename View::non_const_value_type;
  static_assert(is_plain<Element>, "a saved view's elements must be trivially copyable and no pointers or views");
  static_assert(std::is_same_v<Layout, Kokkos::LayoutLeft> || std::is_same_v<Layout, Kokkos::LayoutRight> ||
                    std::is_same_v<Layout, Kokkos::LayoutStride>,
                "a view of this layout can be saved only by capturing it");
  constexpr std::size_t rank = View::traits::dimension::rank;
  Array array;
  array.data = reinterpret_cast<char*>(const_cast<Element*>(view.data()));
  array.space = &space<typename View::memory_space>();
  array.shape = {1, sizeof(Element), rank, 0, array.data != nullptr};
  if constexpr (rank > 0) {
    for (std::size_t r = 0; r < rank; ++r) {
      array.shape.extents[r] = view.extent(r);
      array.strides[r] = view.stride(r);
    }
    array.shape.first_index_fastest =
        std::is_same_v<Layout, Kokkos::LayoutLeft> || array.strides[0] < array.strides[rank - 1];
  }
  return array;
}

/// An array as runs of adjacent bytes, in the order in which they are stored.
class Runs {
 public:
  Runs(const Array& array, bool first_index_fastest) : run_bytes_(array.shape.element_bytes) {
    const Shape& shape = array.shape;
    for (std::size_t i = 0; i < shape.rank; ++i) {
      const std::size_t r = first_index_fastest ? i : shape.rank - 1 - i;
      const std::size_t stride_bytes = array.strides[r] * shape.element_bytes;
      if (shape.extents[r] == 1) continue;
      if (levels_.empty() && stride_bytes == run_bytes_) {
        run_bytes_ *= shape.extents[r];
      } else {
        levels_.push_back({shape.extents[r], stride_bytes});
      }
    }
  }

  bool is_one() const { return levels_.empty(); }

  std::size_t span_bytes() const {
    std::size_t bytes = run_bytes_;
    for (const Level& level : levels_) bytes += (level.count - 1) * level.stride_bytes;
    return bytes;
  }

  /// Calls `visit(char* run, std::size_t bytes)`.
  template <typename Visit>
  void for_each(char* data, const Visit& visit) const {
    descend(levels_.size(), data, visit);
  }

 private:
  struct Level {
    std::size_t count;
    std::size_t stride_bytes;
  };

  template <typename Visit>
  void descend(std::size_t depth, char* data, const Visit& visit) const {
    if (depth == 0) return visit(data, run_bytes_);
    const Level& level = levels_[depth - 1];
    for (std::size_t i = 0; i < level.count; ++i) descend(depth - 1, data + i * level.stride_bytes, visit);
  }

  std::size_t run_bytes_;
  std::vector<Level> levels_;
};

/// The array's span in host memory: the array itself, or a copy in `staging`.
inline char* on_host(const Array& array, const Runs& runs, std::vector<char>& staging) {
  if (array.space->host_can_access) return array.data;
  staging.resize(runs.span_bytes());
  array.space->copy_to_host(staging.data(), array.data, staging.size());
  return staging.data();
}

inline void store(const Array& array, void* stored) {
  std::memcpy(stored, &array.shape, sizeof array.shape);
  char* to = static_cast<char*>(stored) + sizeof array.shape;
  if (array.shape.data_bytes() == 0) return;
  const Runs runs(array, array.shape.first_index_fastest != 0);
  if (runs.is_one()) return array.space->copy_to_host(to, array.data, array.shape.data_bytes());
  std::vector<char> staging;
  runs.for_each(on_host(array, runs, staging), [&](const char* run, std::size_t bytes) {
    std::memcpy(to, run, bytes);
    to += bytes;
  });
}

inline Shape stored_shape(const std::string& name, const void* stored, std::size_t bytes) {
  Shape shape;
  if (bytes >= sizeof shape) std::memcpy(&shape, stored, sizeof shape);
  if (bytes < sizeof shape || shape.format != 1 || shape.rank > max_rank ||
      shape.data_bytes() != bytes - sizeof shape) {
    throw Error("the saved region " + in_quotes(name) + " is not an array in format 1 of the Kokkos bridge");
  }
  return shape;
}

/// `shape` is that of `stored`.
inline void load(const std::string& name, const Array& array, const Shape& shape, const void* stored) {
  if (!array.shape.fits(shape)) {
    throw Error(in_quotes(name) + " was saved with " + shape.text() + ", and now has " + array.shape.text());
  }
  const char* from = static_cast<const char*>(stored) + sizeof shape;
  if (shape.data_bytes() == 0) return;
  const Runs runs(array, shape.first_index_fastest != 0);
  if (runs.is_one()) return array.space->copy_from_host(array.data, from, shape.data_bytes());
  std::vector<char> staging;
  runs.for_each(on_host(array, runs, staging), [&](char* run, std::size_t bytes) {
    std::memcpy(run, from, bytes);
    from += bytes;
  });
  array.space->copy_from_host(array.data, staging.data(), staging.size());
}

}  // namespace encore::kokkos::detail
