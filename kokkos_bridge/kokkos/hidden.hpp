// Finds the views that an object holds where the search cannot go, as in a std::map, by the counts that a copy raises.
// This tells nothing of their places, so it serves only to refuse them.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "allocations.hpp"
#include "copy.hpp"

namespace encore::kokkos::detail {

/// The label of a view in `object` that `is_known(const Allocation&)` does not account for, if there is one.
template <typename IsKnown>
std::optional<std::string> find_hidden_view(const Object& object, const IsKnown& is_known) {
  // Other threads' copies move the counts too, but not in step with ours this many times in a row.
  constexpr int trials = 16;
  struct Suspect {
    std::string label;
    int count;
  };
  std::unordered_map<Serial, Suspect> suspects;
  allocations().for_each_view([&](const Allocation& each) {
    if (!is_known(each)) suspects[each.serial] = {each.label, each.record->use_count()};
  });
  const auto keep_those_that_moved = [&](int direction) {
    std::unordered_map<Serial, Suspect> kept;
    allocations().for_each_view([&](const Allocation& each) {
      const auto suspect = suspects.find(each.serial);
      const int count = each.record->use_count();
      if (suspect != suspects.end() && (count - suspect->second.count) * direction > 0) {
        kept[each.serial] = {each.label, count};
      }
    });
    suspects = std::move(kept);
  };
  std::vector<char> storage;
  for (int trial = 0; trial < trials && !suspects.empty(); ++trial) {
    {
      const Copy copy(object, Copy::Counting::on, storage);
      keep_those_that_moved(+1);
    }
    keep_those_that_moved(-1);
  }
  if (suspects.empty()) return std::nullopt;
  return suspects.begin()->second.label;
}

}  // namespace encore::kokkos::detail
