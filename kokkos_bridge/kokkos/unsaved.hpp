// The warning about views that are alive at the first commit, and neither saved nor transient.
#pragma once

#include <map>
#include <string>

#include "aliases.hpp"
#include "progress.hpp"

namespace encore::kokkos::detail {

class Unsaved {
 public:
  /// At the first commit.
  void collect() {
    allocations().for_each_view([&](const Allocation& each) {
      const bool is_internal = each.label.rfind("Kokkos::", 0) == 0;
      if (!each.transient && each.loop < 0 && !is_internal && each.record->size() != 0)
        views_[each.serial] = {each.record, each.label};
    });
    for (const Record* record : bound_records(Cover::part)) excuse(record);
  }

  /// For each located region, including those that first run later in the same iteration.
  void excuse(const Region& region) {
    for (const Place& place : region.places) {
      if (place.allocation == nullptr) continue;
      const std::string& label = place.allocation->label;
      excuse_if([&](const View& view) {
        return view.record == place.record || (view.label != label && same_data(view.label, label));
      });
    }
  }

  /// Empty if there is nothing to warn of.
  std::string warning() const {
    constexpr std::size_t most_named = 10;
    if (views_.empty()) return {};
    std::string names;
    std::size_t named = 0;
    for (auto view = views_.begin(); view != views_.end() && named < most_named; ++view) {
      names += (named++ == 0 ? "" : ", ") + in_quotes(view->second.label);
    }
    if (named < views_.size()) names += " and " + std::to_string(views_.size() - named) + " more";
    return "these Kokkos views are alive but not in the checkpoint: " + names +
           ". Capture or protect those that carry state, and pass the others to encore::kokkos::transient";
  }

 private:
  struct View {
    const Record* record;
    std::string label;
  };

  void excuse(const Record* record) {
    excuse_if([&](const View& view) { return view.record == record; });
  }

  template <typename Test>
  void excuse_if(const Test& test) {
    for (auto view = views_.begin(); view != views_.end();) view = test(view->second) ? views_.erase(view) : ++view;
  }

  std::map<Serial, View> views_;
};

}  // namespace encore::kokkos::detail
