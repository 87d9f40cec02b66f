// Labels that the program has declared to be one piece of data.
#pragma once

#include <map>
#include <string>

namespace encore::kokkos::detail {

/// Each label leads, in one or more steps, to the one that stands for its group.
[[gnu::visibility("default")]] inline std::map<std::string, std::string>& aliases() {
  static std::map<std::string, std::string> next;
  return next;
}

inline const std::string& group_of(const std::string& label) {
  const auto next = aliases().find(label);
  return next == aliases().end() ? label : group_of(next->second);
}

inline bool same_data(const std::string& a, const std::string& b) { return group_of(a) == group_of(b); }

inline void join_labels(const std::string& a, const std::string& b) {
  if (!same_data(a, b)) aliases().emplace(group_of(b), group_of(a));
}

}  // namespace encore::kokkos::detail
