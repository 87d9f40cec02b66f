#include "support/headroom.hpp"

#include <algorithm>
#include <fstream>

#include "support/text.hpp"

namespace encore {
namespace {

using Bytes = std::optional<std::uint64_t>;

struct Hierarchy {
  const char* marker;  // in a line of /proc/self/cgroup, just before the group's path
  const char* mount;
  const char* limit;
  const char* usage;
  const char* statistic_prefix;
};

constexpr Hierarchy version_1{":memory:", "/sys/fs/cgroup/memory", "/memory.limit_in_bytes", "/memory.usage_in_bytes",
                              "total_"};
constexpr Hierarchy version_2{"0::", "/sys/fs/cgroup", "/memory.max", "/memory.current", ""};

/// The number after the word `key`, or at the start if there is no key.
Bytes number_in(const std::string& path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  std::uint64_t value = 0;
  return file >> value ? Bytes(value) : std::nullopt;
}

void lower(Bytes& least, Bytes value) {
  if (value) least = std::min(least.value_or(*value), *value);
}

Bytes group_headroom(const std::string& folder, const Hierarchy& hierarchy) {
  const Bytes limit = number_in(folder + hierarchy.limit);
  const Bytes usage = limit ? number_in(folder + hierarchy.usage) : std::nullopt;
  if (!usage) return std::nullopt;
  std::uint64_t kept = *usage;  // less the cache of files, which the kernel gives up
  for (const char* list : {"active_file", "inactive_file"}) {
    const Bytes cached = number_in(folder + "/memory.stat", std::string(hierarchy.statistic_prefix) + list);
    kept -= std::min(kept, cached.value_or(0));
  }
  return *limit - std::min(*limit, kept);
}

}  // namespace

Bytes memory_headroom(const std::string& root) {
  Bytes least = number_in(root + "/proc/meminfo", "MemAvailable:");
  if (least) *least *= 1024;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    for (const Hierarchy& hierarchy : {version_1, version_2}) {
      const std::string_view marker = hierarchy.marker;
      const std::size_t place = line.find(marker);
      if (place == std::string::npos) continue;
      // In a container only the top of this path may be mounted, or only its own group, as the top.
      for (std::string path = line.substr(place + marker.size());; path.erase(path.rfind('/'))) {
        lower(least, group_headroom(text(root, hierarchy.mount, path), hierarchy));
        if (path.find('/') == std::string::npos) break;
      }
    }
  }
  return least;
}

}  // namespace encore
