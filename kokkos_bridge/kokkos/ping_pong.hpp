// Tells which half of a swapped pair transient() was given, by comparing both, whole, before and after a run. The half
// that the region reads may be left out. The half that it writes holds the result, and is saved all the same.
#pragma once

#include <unordered_map>
#include <vector>

#include "digests.hpp"
#include "region.hpp"

namespace encore::kokkos::detail {

class PingPongCheck {
 public:
  /// In the second run, and while the answer is open, as on a cold plate, in the fourth, the eighth and so on.
  static bool is_due(const Region& region) {
    if ((region.runs & (region.runs - 1)) != 0) return false;
    return std::any_of(region.places.begin(), region.places.end(),
                       [&](const Place& place) { return is_open(region, place); });
  }

  /// Before a run, with the places of the run before.
  void begin(Region& region) {
    region.locate();
    lines_.clear();
    earlier_ = region.places;
    for (const Place& called : earlier_) {
      if (called.allocation == nullptr || !is_open(region, called)) continue;
      note(*called.allocation);
      for (const Place& other : earlier_) {
        if (other.allocation != nullptr && are_alike(*other.allocation, *called.allocation)) note(*other.allocation);
      }
    }
  }

  /// After that run and locate().
  void judge(Region& region) {
    constexpr std::int64_t clear_ratio = 4;  // the half that is read may have its halo written
    for (std::size_t i = 0; i < std::min(earlier_.size(), region.places.size()); ++i) {
      Place& place = region.places[i];
      if (place.habit != Habit::swaps || !place.called_transient || place.serial == earlier_[i].serial) continue;
      const std::int64_t here = changed_lines(place.allocation);
      const std::int64_t there = changed_lines(allocations().find(earlier_[i].record, earlier_[i].serial));
      if (here < 0 || there < 0) continue;
      if (there > clear_ratio * here) place.habit = Habit::swaps_dead;
      if (here > clear_ratio * there) place.habit = Habit::swaps_live;
    }
    region.weigh_places();
    lines_.clear();
  }

 private:
  static bool is_open(const Region& region, const Place& place) {
    return place.called_transient && !place.transient && (place.habit == Habit::swaps || region.runs == 2);
  }

  void note(Allocation& allocation) {
    std::vector<std::uint32_t>& lines = lines_[allocation.serial];
    if (lines.empty()) digest_lines(allocation, [&](std::uint64_t line) { lines.push_back(line); });
  }

  /// Negative if unknown.
  std::int64_t changed_lines(Allocation* allocation) const {
    const auto before = allocation != nullptr ? lines_.find(allocation->serial) : lines_.end();
    if (before == lines_.end()) return -1;
    std::int64_t changed = 0;
    auto old = before->second.begin();
    digest_lines(*allocation, [&](std::uint64_t line) { changed += static_cast<std::uint32_t>(line) != *old++; });
    return changed;
  }

  std::vector<Place> earlier_;
  std::unordered_map<Serial, std::vector<std::uint32_t>> lines_;
};

}  // namespace encore::kokkos::detail
