// What one commit saves: each allocation of each region once, and the control record that says where it belongs.
#pragma once

#include <deque>
#include <unordered_map>

#include "aliases.hpp"
#include "census.hpp"
#include "control.hpp"

namespace encore::kokkos::detail {

class Plan {
 public:
  /// Every region has been located.
  Plan(const Progress& progress, const Region& committer) : progress_(progress), census_(progress) {
    for (const Loop& loop : progress.loops) control.loops.push_back({loop.name, loop.iteration});
    for (const Variable& variable : variables()) control.variables.push_back(variable.name);
    std::copy_if(committer.numbers.begin(), committer.numbers.end(), std::back_inserter(control.numbers), is_everyday);
    for (const auto& region : progress.regions) {
      if (region.get() == &committer) control.committer = control.regions.size();
      control.regions.push_back({region->label, region->loop, region->iteration, {}, {}, {}});
    }
    // A piece is named after the first place that holds it, so the freshest places go first.
    add_region(control.committer);
    for (const bool on_the_way : {true, false}) {
      for (std::size_t i = progress.regions.size(); i-- > 0;) {
        const Region& region = *progress.regions[i];
        if (&region != &committer && progress.is_on_the_way(region) == on_the_way) add_region(i);
      }
    }
    // A region's first run cannot tell whether its views have just come from the places of another.
    const bool has_newcomer = std::any_of(progress.regions.begin(), progress.regions.end(), [&](const auto& region) {
      return region->runs == 1 && !progress.is_over(*region) && progress.is_on_the_way(*region);
    });
    for (Allocation* allocation : census_.known()) {
      if (has_newcomer && census_.use_of(*allocation).is_expected && census_.has_stranger(*allocation))
        should_wait = true;
      piece_of(*allocation, allocation->label);
      require_findable(*allocation, committer);
    }
  }

  Control control;
  bool should_wait = false;  // for a region of this loop, which has yet to show what it holds
  std::string long_wait;     // why, if that region may not come in this iteration

  void protect(Protections& protections) {
    for (const auto& [piece, allocation] : copied_) protections.add(control.pieces[piece].name, *allocation);
    for (Saved& extra : extras_) protections.add(extra.name, extra.array);
  }

 private:
  struct Saved {
    std::string name;
    const void* identity;
    Array array;
  };

  void add_region(std::size_t index) {
    const Region& region = *progress_.regions[index];
    Control::Region& entry = control.regions[index];
    entry.views.reserve(region.held_count);
    for (std::size_t i = 0; i < region.places.size(); ++i) {
      const Place& place = region.places[i];
      (i < region.held_count ? entry.views : entry.transients)
          .push_back({piece_for(region, i), place.offset, place.transient ? 1 : 0,
                      static_cast<std::int64_t>(place.habit), text_of(place.extents), region.first_labels[i]});
    }
    for (const Extra& extra : region.extras) entry.extras.push_back(add_extra(region, extra));
  }

  std::int64_t piece_for(const Region& region, std::size_t index) {
    const Place& place = region.places[index];
    if (place.allocation == nullptr) {
      // The variable may hold a new allocation by now, which only the region's next run can show.
      should_wait = should_wait || (!place.called_transient && progress_.is_expected(region));
      return Control::View::freed;
    }
    if (census_.is_bound(place.record)) return Control::View::bound;
    if (place.transient_for_good) return Control::View::transient_for_good;
    if (!place.called_transient && place.record->size() != place.first_bytes) {
      region.fail("view " + in_quotes(place.allocation->label) + " has " + std::to_string(place.record->size()) +
                  " bytes in a place that had " + std::to_string(place.first_bytes) + ", as it would again after a " +
                  "fault. A view that changes its size must be bound with encore::kokkos::protect, or be transient");
    }
    if (!place.called_transient && place.is_reshaped) {
      region.fail("view " + in_quotes(place.allocation->label) + " is in a place whose extents have changed. A view " +
                  "that changes its shape must be bound with encore::kokkos::protect, or be transient");
    }
    return piece_of(*place.allocation, region.first_labels[index]);
  }

  std::int64_t piece_of(Allocation& allocation, const std::string& first_label) {
    const auto [piece, is_new] = pieces_.emplace(&allocation, control.pieces.size());
    if (!is_new) return piece->second;
    const Census::Use& use = census_.use_of(allocation);
    std::string name;
    if (use.is_needed) {
      require_plain_elements(allocation);
      name = name_of_equal_alias(allocation);
      if (name.empty()) {
        name = unused_name(first_label);
        copied_.emplace_back(control.pieces.size(), &allocation);
      }
    }
    control.pieces.push_back({std::move(name), allocation.label, element_type(allocation),
                              static_cast<std::int64_t>(allocation.record->size()), allocation.loop,
                              use.is_optional ? 1 : 0});
    return piece->second;
  }

  void require_findable(Allocation& allocation, const Region& committer) {
    const std::string obstacle = census_.obstacle_to(allocation);
    if (obstacle.empty()) return;
    const std::string why = "a restore could not find view " + in_quotes(allocation.label) + ": " + obstacle +
                            ". Pass it to also() in a region that runs in each iteration";
    // A region of this loop that has not run in this iteration may hold it next time.
    bool may_show = false;
    bool is_expected = false;
    for (const auto& region : progress_.regions) {
      may_show = may_show || (!progress_.is_over(*region) && !progress_.is_on_the_way(*region));
      is_expected = is_expected || progress_.is_expected(*region);
    }
    if (!may_show || (allocation.loop != committer.loop && !has_rival_in(allocation, committer.loop))) {
      committer.fail(why);
    }
    wait(is_expected, why);
  }

  bool has_rival_in(Allocation& allocation, std::int64_t loop) const {
    return std::any_of(census_.known().begin(), census_.known().end(), [&](Allocation* other) {
      return other->loop == loop && !census_.use_of(*other).is_placed && are_alike(*other, allocation);
    });
  }

  void wait(bool is_short, const std::string& why) {
    should_wait = true;
    if (!is_short) long_wait = why;
  }

  std::string name_of_equal_alias(Allocation& allocation) const {
    if (aliases().empty() || !space_of(allocation).host_can_access) return {};
    const Record& record = *allocation.record;
    for (const auto& [piece, other] : copied_) {
      if (other->label != allocation.label && same_data(other->label, allocation.label) &&
          space_of(*other).host_can_access && other->record->size() == record.size() &&
          std::memcmp(other->record->data(), record.data(), record.size()) == 0) {
        return control.pieces[piece].name;
      }
    }
    return {};
  }

  std::string add_extra(const Region& region, const Extra& extra) {
    const bool is_current = progress_.is_on_the_way(region) && !progress_.is_over(region);
    Saved entry{"", extra.identity(), is_current ? extra.current() : extra.array};
    if (progress_.is_over(region) && progress_.is_on_the_way(region) && extra.is_kept()) {
      entry.identity = nullptr;
      entry.array.data = const_cast<char*>(region.kept.data() + extra.kept_at);
    } else if (const Saved* same = find_extra(extra)) {
      return same->name;
    } else if (!progress_.is_over(region) && !is_current) {
      wait(progress_.is_expected(region), "what region " + in_quotes(region.label) + " passes to also() is out of " +
                                              "reach. Pass it to a region that runs in each iteration too");
      return {};
    } else if (!is_current) {
      region.fail("a later loop commits, and cannot reach what this region passed to also(). Only values of up to " +
                  std::to_string(Extra::most_kept_bytes) + " bytes, from a loop's last iteration, outlast their " +
                  "loop. Pass it to the region that commits too, or use encore::protect");
    }
    entry.name = unused_name(region.label.substr(0, 512) + "/also");
    return extras_.emplace_back(std::move(entry)).name;
  }

  const Saved* find_extra(const Extra& extra) const {
    for (const Saved& other : extras_) {
      const bool same_extent = extra.container != nullptr || (other.array.shape.fits(extra.array.shape) &&
                                                              other.array.strides == extra.array.strides);
      if (other.identity == extra.identity() && same_extent) return &other;
    }
    return nullptr;
  }

  std::string unused_name(std::string label) {
    std::replace(label.begin(), label.end(), '\0', ' ');
    std::string stem = "kokkos/" + (label.empty() ? "unlabelled" : label);
    for (int& count = names_[stem];;) {
      if (++count == 1) return stem;
      std::string name = stem + '#' + std::to_string(count);
      if (names_.emplace(name, 1).second) return name;
    }
  }

  const Progress& progress_;
  const Census census_;
  std::unordered_map<Allocation*, std::int64_t> pieces_;
  std::vector<std::pair<std::size_t, Allocation*>> copied_;  // the pieces that have bytes of their own
  std::deque<Saved> extras_;
  std::unordered_map<std::string, int> names_ = {{control_name, 1}};
};

}  // namespace encore::kokkos::detail
