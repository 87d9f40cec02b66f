// What one commit saves: each allocation of each region once, and the control record that says where it belongs.
#pragma once

#include <deque>
#include <unordered_map>

#include "aliases.hpp"
#include "control.hpp"
#include "progress.hpp"

namespace encore::kokkos::detail {

class Plan {
 public:
  /// Every region has been located.
  Plan(const Progress& progress, const Region& committer) : progress_(progress) {
    for (const Loop& loop : progress.loops) control.loops.push_back({loop.name, loop.iteration});
    for (const Variable& variable : variables()) control.variables.push_back(variable.name);
    weigh_places();
    for (const auto& region : progress.regions) {
      if (region.get() == &committer) control.committer = control.regions.size();
      control.regions.push_back({region->label, static_cast<std::int64_t>(region->loop), region->iteration, {}, {}});
    }
    // A piece is named after the first place that holds it, so the freshest places go first.
    add_region(control.committer);
    for (const bool on_the_way : {true, false}) {
      for (std::size_t i = progress.regions.size(); i-- > 0;) {
        const Region& region = *progress.regions[i];
        if (&region != &committer && progress.is_on_the_way(region) == on_the_way) add_region(i);
      }
    }
  }

  Control control;
  bool should_wait = false;  // a region that is expected in this iteration can make a sounder commit

  void protect(Protections& protections) {
    for (const auto& [piece, allocation] : copied_) protections.add(control.pieces[piece].name, *allocation);
    for (Saved& extra : extras_) protections.add(extra.name, extra.array);
  }

  std::vector<Serial> placed() const {
    std::vector<Serial> serials;
    for (const auto& [allocation, use] : uses_) {
      if (use.on_the_way) serials.push_back(allocation->serial);
    }
    return serials;
  }

 private:
  struct Use {
    bool on_the_way = false;
    int freshness = -1;  // of the freshest places that hold it, which decide
    bool needed = false;
    std::int64_t piece = -1;
  };
  struct Saved {
    std::string name;
    const void* identity;
    Array array;
  };

  void weigh_places() {
    for (const auto& region : progress_.regions) {
      const bool on_the_way = progress_.is_on_the_way(*region);
      const int freshness = !on_the_way ? 0 : progress_.is_over(*region) ? 1 : 2;
      for (const Place& place : region->places) {
        if (place.allocation == nullptr) continue;
        Use& use = uses_[place.allocation];
        use.on_the_way = use.on_the_way || on_the_way;
        if (freshness > use.freshness) use.needed = false;
        if (freshness >= use.freshness) use.needed = use.needed || !place.transient;
        use.freshness = std::max(use.freshness, freshness);
      }
    }
  }

  void add_region(std::size_t index) {
    const Region& region = *progress_.regions[index];
    Control::Region& entry = control.regions[index];
    entry.views.reserve(region.places.size());
    for (std::size_t i = 0; i < region.places.size(); ++i) {
      const Place& place = region.places[i];
      entry.views.push_back({piece_for(region, i), place.offset, place.allocation ? place.allocation->label : "",
                             region.first_labels[i]});
    }
    for (const Extra& extra : region.extras) entry.extras.push_back(add_extra(region, extra));
  }

  std::int64_t piece_for(const Region& region, std::size_t index) {
    const Place& place = region.places[index];
    if (place.allocation == nullptr) {
      // The variable may hold a new allocation by now, which only the region's next run can show.
      should_wait = should_wait || (!place.transient && progress_.is_expected(region));
      return Control::View::freed;
    }
    Use& use = uses_.at(place.allocation);
    if (std::count(bound_.begin(), bound_.end(), place.record) != 0) return Control::View::bound;
    if (!use.needed) return place.transient ? Control::View::transient : Control::View::left_out;
    if (!use.on_the_way) require_findable(region, index);
    if (use.piece < 0) use.piece = add_piece(*place.allocation, region.first_labels[index]);
    return use.piece;
  }

  // A re-entry restores before it reaches such a region, and so must find the view by its label.
  void require_findable(const Region& region, std::size_t index) {
    const Place& place = region.places[index];
    if (live_labels_.empty()) allocations().for_each_view([&](const Allocation& each) { ++live_labels_[each.label]; });
    const char* obstacle = allocations().missed_some()                  ? tool_advice
                           : place.has_moved                            ? "it changes places with other views"
                           : live_labels_[place.allocation->label] != 1 ? "another view has the same label"
                                                                        : nullptr;
    if (progress_.is_expected(region)) {
      should_wait = should_wait || obstacle != nullptr || (region.runs < 2 && may_have_been_swapped(region, place));
    } else if (obstacle != nullptr) {
      region.fail("a later iteration commits without this region, and a restore could not find its view " +
                  in_quotes(place.allocation->label) + ": " + obstacle + ". Or capture it in the region that commits");
    }
  }

  bool may_have_been_swapped(const Region& region, const Place& place) const {
    return std::any_of(region.places.begin(), region.places.end(), [&](const Place& other) {
      return other.allocation != nullptr && other.allocation != place.allocation &&
             !uses_.at(other.allocation).on_the_way && typeid(*other.record) == typeid(*place.record);
    });
  }

  std::int64_t add_piece(Allocation& allocation, const std::string& first_label) {
    require_plain_elements(allocation);
    std::string name = name_of_equal_alias(allocation);
    if (name.empty()) {
      name = unused_name(first_label);
      copied_.emplace_back(control.pieces.size(), &allocation);
    }
    control.pieces.push_back({std::move(name), allocation.label});
    return control.pieces.size() - 1;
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
      entry.array.data = const_cast<char*>(extra.kept.data());
    } else if (const Saved* same = find_extra(extra)) {
      return same->name;
    } else if (progress_.is_expected(region)) {
      should_wait = true;
      return {};
    } else if (!is_current) {
      region.fail(
          "a later iteration or loop commits without this region, and cannot reach what it passed to "
          "also(). Pass that to the region that commits too, or use encore::protect");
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
    std::string stem = std::string(control_name) + '/' + (label.empty() ? "unlabelled" : label);
    for (int& count = names_[stem];;) {
      if (++count == 1) return stem;
      std::string name = stem + '#' + std::to_string(count);
      if (names_.emplace(name, 1).second) return name;
    }
  }

  const Progress& progress_;
  const std::vector<const Record*> bound_ = bound_records(Cover::whole);
  std::unordered_map<Allocation*, Use> uses_;
  std::vector<std::pair<std::size_t, Allocation*>> copied_;  // the pieces that have bytes of their own
  std::deque<Saved> extras_;
  std::unordered_map<std::string, int> names_;
  std::unordered_map<std::string, int> live_labels_;
};

}  // namespace encore::kokkos::detail
