// Deals a job's ranks to the slots of its hosts.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/launch/host_list.hpp"

namespace encore::launch {

enum class MapBy : std::uint8_t { slot, node };

class Placement {
 public:
  explicit Placement(MapBy order) : order_(order) {}

  /// Places the next ranks on `list`, in the slots that earlier ranks have left. When all are full it goes round
  /// again. Throws if that would pass max_slots or a limit of Encore's.
  void place(std::int64_t ranks, const HostList& list);

  /// Of the hosts that have ranks, in the order of their first.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// By rank: an index of names().
  [[nodiscard]] const std::vector<int>& homes() const { return homes_; }

 private:
  [[nodiscard]] int load_of(const std::string& key) const;
  void settle(const Host& host, const std::string& key);

  MapBy order_;
  std::vector<std::string> names_;
  std::vector<int> homes_;
  std::vector<int> loads_;                      // by node
  std::unordered_map<std::string, int> nodes_;  // by host_key
};

}  // namespace encore::launch
