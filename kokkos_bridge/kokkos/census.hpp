// The allocations that regions have held, at a commit: which must be saved, and whether a re-entry will find them.
//
// A re-entry runs only the last iteration of each loop, so the swaps of the others are lost and a label tells little.
// An allocation is "placed" if a region holds it in that iteration of the last loop that held it. Any other can be
// found only as the one of its kind that is left over.
#pragma once

#include <unordered_map>
#include <vector>

#include "progress.hpp"

namespace encore::kokkos::detail {

class Census {
 public:
  struct Use {
    bool is_held = false;  // by a region when it last ran
    bool is_placed = false;
    bool is_expected = false;  // a region will show it later in this iteration
    bool is_needed = false;
    bool is_optional = true;  // all call it transient
  };

  /// Every region has been located.
  explicit Census(const Progress& progress) : progress_(progress) {
    allocations().for_each_view([&](Allocation& each) {
      if (!each.transient && !is_bound(each.record)) live_.push_back(&each);
    });
    std::sort(live_.begin(), live_.end(), [](const auto* a, const auto* b) { return a->serial < b->serial; });
    for (Allocation* each : live_) {
      if (each->loop >= 0) known_.push_back(each);
    }
    for (const auto& region : progress.regions) {
      for (const Place& place : region->places) {
        if (place.allocation == nullptr || place.allocation->loop != region->loop) continue;
        Use& use = uses_[place.allocation];
        use.is_held = true;
        use.is_placed = use.is_placed || progress.is_on_the_way(*region);
        use.is_expected = use.is_expected || progress.is_expected(*region);
        use.is_needed = use.is_needed || !place.transient;
        use.is_optional = use.is_optional && place.called_transient;
      }
    }
    for (Allocation* each : known_) uses_.try_emplace(each, Use{false, false, false, each->needed, !each->needed});
  }

  /// Those that a region has held, but for the bound ones and those that are transient for good. The oldest is first.
  const std::vector<Allocation*>& known() const { return known_; }
  const Use& use_of(Allocation& allocation) const { return uses_.at(&allocation); }
  bool is_bound(const Record* record) const { return std::count(bound_.begin(), bound_.end(), record) != 0; }

  /// Why a re-entry could not find it; empty if it could.
  std::string obstacle_to(Allocation& allocation) const {
    const Use& use = use_of(allocation);
    if (use.is_placed || !use.is_needed) return {};
    if (allocations().missed_some()) return tool_advice;
    if (allocation.serial > progress_.loops[allocation.loop].newest_before) return "it was allocated inside its loop";
    // Of a region that runs now and then, we trust that it swaps with no view that its loop has never held.
    const bool trusts_strangers = use.is_held && !use.is_expected;
    for (Allocation* other : live_) {
      if (!are_alike(*other, allocation)) continue;
      const bool is_rival = (!trusts_strangers && other->loop < allocation.loop) ||
                            (other->loop < 0 ? has_known_label(*other) : !use_of(*other).is_placed);
      if (is_rival) return "it may have changed places with " + in_quotes(other->label);
    }
    return {};
  }

  /// Whether a view like this one is alive that its loop has never held.
  bool has_stranger(Allocation& allocation) const {
    return std::any_of(live_.begin(), live_.end(), [&](Allocation* each) { return is_stranger(*each, allocation); });
  }

  /// When a loop is over. A view that it has let go of may have pushed on others, which then count as held by it.
  void suspect_strangers(std::int64_t loop) const {
    for (Allocation* each : known_) {
      if (each->loop != loop || use_of(*each).is_held) continue;
      for (Allocation* other : live_) {
        if (is_stranger(*other, *each)) other->loop = loop, other->needed = true;
      }
    }
  }

 private:
  static bool is_stranger(Allocation& other, Allocation& to) { return other.loop < to.loop && are_alike(other, to); }

  bool has_known_label(const Allocation& stranger) const {
    return std::any_of(known_.begin(), known_.end(), [&](const auto* each) { return each->label == stranger.label; });
  }

  const Progress& progress_;
  const std::vector<const Record*> bound_ = bound_records(Cover::whole);
  std::vector<Allocation*> live_;
  std::vector<Allocation*> known_;
  std::unordered_map<Allocation*, Use> uses_;
};

}  // namespace encore::kokkos::detail
