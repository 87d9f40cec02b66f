// A datatype as the standard defines it: a plain list of entries. Slow and obvious, to check the real one against.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

namespace encore::test {

struct TypeMap {
  enum class Kind : std::uint8_t { data, padding, lb_marker, ub_marker };

  struct Entry {
    Kind kind;
    std::int64_t displacement;
    std::int64_t bytes;  ///< of data, which is also its alignment
  };

  std::vector<Entry> entries;

  /// Adds `count` copies of `old`, one extent apart.
  void add(const TypeMap& old, std::int64_t displacement, std::int64_t count = 1) {
    const std::int64_t old_extent = old.extent();
    for (std::int64_t i = 0; i < count; ++i) {
      for (Entry entry : old.entries) {
        entry.displacement += displacement + i * old_extent;
        entries.push_back(entry);
      }
    }
  }

  void resize(std::int64_t new_lb, std::int64_t new_extent) {
    std::erase_if(entries, [](const Entry& entry) { return entry.kind != Kind::data; });
    entries.push_back({Kind::lb_marker, new_lb, 0});
    entries.push_back({Kind::ub_marker, new_lb + new_extent, 0});
  }

  void pad() {
    std::int64_t alignment = 1;
    for (const Entry& entry : entries) alignment = std::max(alignment, entry.bytes);
    if (lowest(Kind::lb_marker) || entries.empty()) return;
    entries.push_back({Kind::padding, lb() + (extent() + alignment - 1) / alignment * alignment, 0});
  }

  [[nodiscard]] std::int64_t true_lb() const { return lowest(Kind::data).value_or(0); }
  [[nodiscard]] std::int64_t true_ub() const { return highest(Kind::data).value_or(0); }
  [[nodiscard]] std::int64_t lb() const { return lowest(Kind::lb_marker).value_or(true_lb()); }
  [[nodiscard]] std::int64_t ub() const {
    return highest(Kind::ub_marker).value_or(std::max(true_ub(), highest(Kind::padding).value_or(true_ub())));
  }
  [[nodiscard]] std::int64_t extent() const { return ub() - lb(); }

  /// The displacement of each byte of the packed stream.
  [[nodiscard]] std::vector<std::int64_t> byte_places() const {
    std::vector<std::int64_t> places;
    for (const Entry& entry : entries) {
      for (std::int64_t i = 0; i < entry.bytes; ++i) places.push_back(entry.displacement + i);
    }
    return places;
  }

  [[nodiscard]] std::optional<std::int64_t> elements_in(std::int64_t bytes) const {
    std::int64_t elements = 0;
    for (const Entry& entry : entries) {
      if (bytes <= 0 || entry.kind != Kind::data) continue;
      bytes -= entry.bytes;
      ++elements;
    }
    return bytes == 0 ? std::optional(elements) : std::nullopt;
  }

 private:
  [[nodiscard]] std::optional<std::int64_t> lowest(Kind kind) const {
    std::optional<std::int64_t> found;
    for (const Entry& entry : entries) {
      if (entry.kind == kind && (!found || entry.displacement < *found)) found = entry.displacement;
    }
    return found;
  }

  [[nodiscard]] std::optional<std::int64_t> highest(Kind kind) const {
    std::optional<std::int64_t> found;
    for (const Entry& entry : entries) {
      const std::int64_t end = entry.displacement + entry.bytes;
      if (entry.kind == kind && (!found || end > *found)) found = end;
    }
    return found;
  }
};

}  // namespace encore::test
