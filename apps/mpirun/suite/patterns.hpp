// The regular expressions of --ignore.
#pragma once

#include <regex.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace encore::suite {

class Patterns {
 public:
  /// Takes POSIX's extended form, and \d. Throws if it is malformed.
  void add(const std::string& pattern);
  /// Whether any of them matches any part of `line`.
  [[nodiscard]] bool match(std::string_view line) const;

 private:
  std::vector<std::shared_ptr<regex_t>> compiled_;
};

}  // namespace encore::suite
