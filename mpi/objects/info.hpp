#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/ref.hpp"

namespace encore::mpi {

/// Keys and values, in the order in which the keys were first set.
class Hints {
 public:
  using Entry = std::pair<std::string, std::string>;
  static constexpr std::size_t max_key_bytes = 255;
  static constexpr std::size_t max_value_bytes = 1024;

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] const std::string* find(std::string_view key) const;
  [[nodiscard]] const std::string& key_at(int position) const;
  void set(std::string_view key, std::string_view value);
  void erase(std::string_view key);
  void merge(const Hints& newer);

 private:
  [[nodiscard]] std::size_t position_of(std::string_view key) const;

  std::vector<Entry> entries_;
};

struct Info : RefCounted {
  explicit Info(Hints initial = {}) : hints(std::move(initial)) {}
  Hints hints;
};

}  // namespace encore::mpi
