// The way back to the last commit: each region on it is skipped, and shows which views are now in its places.
#pragma once

#include <unordered_map>
#include <utility>

#include "aliases.hpp"
#include "control.hpp"
#include "progress.hpp"

namespace encore::kokkos::detail {

class Reentry {
 public:
  /// Both arguments outlive this object. `progress` is empty, and is filled in from the record.
  Reentry(const Control& control, Progress& progress)
      : control_(control), progress_(progress), targets_(control.pieces.size()) {
    for (const Control::Loop& loop : control.loops) progress.loops.push_back({loop.name, loop.iteration});
    for (const Control::Region& region : control.regions) {
      progress.regions.push_back(std::make_unique<Region>(region.label, region.loop));
      progress.regions.back()->iteration = region.iteration;
      for (const Control::View& view : region.views) progress.regions.back()->first_labels.push_back(view.first_label);
    }
  }

  std::string destination() const {
    const Control::Region& committer = control_.regions[control_.committer];
    return "region " + in_quotes(committer.label) + " in iteration " + std::to_string(committer.iteration);
  }

  [[gnu::noinline]] Region& enter(std::string_view label, std::int64_t iteration) {
    Region* region = progress_.find_region(label);
    if (region != nullptr && region->iteration == iteration && region->runs == 0) {
      region->runs = 1;
      return *region;
    }
    throw Error("encore::kokkos::checkpoint(" + in_quotes(label) + ", " + std::to_string(iteration) +
                "): the checkpoint was made by " + destination() + ", and this call is not on the way there. Begin " +
                "each loop at encore::kokkos::first_iteration(label), and run the same regions as before");
  }

  /// Restores the located region's data. True if it is the one that committed: then all data has been restored.
  bool skip(Region& region) {
    const Control::Region& entry = *control_.find_region(region.label);
    match_places(region, entry);
    Kokkos::fence();
    if (&entry == &control_.regions[control_.committer]) {
      arrive();
      return true;
    }
    // The code up to the next region may read these. It may also write them, so they are restored again at the end.
    for (const Control::View& view : entry.views) {
      if (view.piece >= 0) restore_piece(view.piece);
    }
    restore_extras(region, entry);
    return false;
  }

 private:
  struct Target {
    const Record* record = nullptr;
    Serial serial = 0;
    bool is_bound = false;  // a bound variable holds it, and will be restored by itself
  };

  void match_places(const Region& region, const Control::Region& entry) {
    if (region.extras.size() != entry.extras.size()) {
      region.fail("also() adds " + std::to_string(region.extras.size()) + " values or arrays, and " +
                  std::to_string(entry.extras.size()) + " were saved");
    }
    const std::vector<const Record*> bound = bound_records(Cover::whole);
    const auto is_bound = [&](const Place& place) { return std::count(bound.begin(), bound.end(), place.record) != 0; };
    std::vector<Place> places = region.places;
    std::vector<Control::View> views = entry.views;
    if (places.size() != views.size()) {  // a bound view has no place while it is empty
      const auto was_bound = [](const Control::View& view) { return view.piece == Control::View::bound; };
      places.erase(std::remove_if(places.begin(), places.end(), is_bound), places.end());
      views.erase(std::remove_if(views.begin(), views.end(), was_bound), views.end());
    }
    if (places.size() != views.size()) refuse_other_views(region, entry);
    for (std::size_t i = 0; i < views.size(); ++i) {
      const Control::View& view = views[i];
      const Place& place = places[i];
      if (is_bound(place)) {
        if (view.piece >= 0 && targets_[view.piece].record == nullptr) targets_[view.piece].is_bound = true;
      } else {
        match_place(region, place, view);
      }
    }
  }

  void match_place(const Region& region, const Place& place, const Control::View& view) {
    const std::string& label = place.allocation->label;
    const auto fail = [&](const std::string& why) { region.fail("view " + in_quotes(label) + why); };
    if (view.piece == Control::View::bound || (view.piece == Control::View::transient && !place.transient)) {
      fail(" was not saved with the region: it was transient or bound then, and is not now");
    }
    if (view.piece < 0) return;
    const bool may_be_anywhere = place.serial <= progress_.inherited;
    if (!may_be_anywhere && !same_data(label, view.label) && !same_data(label, view.first_label)) {
      fail(" is in the place where " + in_quotes(view.label) + " was saved. If they are one piece of data, say so " +
           "with encore::kokkos::alias");
    }
    require_size(*place.allocation, view.piece);
    if (place.offset != view.offset) {
      fail(" is a subview at byte " + std::to_string(place.offset) + ", and was saved as one at byte " +
           std::to_string(view.offset) +
           ". Choose subviews by the iteration, or bind them with encore::kokkos::protect");
    }
    Target& target = targets_[view.piece];
    const auto [owner, is_new] = pieces_.emplace(place.serial, view.piece);
    if (owner->second != view.piece || (is_new && target.record != nullptr)) {
      fail(" does not share its memory with the same views as when it was saved");
    }
    target = {place.record, place.serial};
  }

  [[noreturn]] static void refuse_other_views(const Region& region, const Control::Region& entry) {
    std::string now;
    std::string then;
    for (const Place& place : region.places) now += ' ' + in_quotes(place.allocation->label);
    for (const Control::View& view : entry.views) then += ' ' + in_quotes(view.label);
    region.fail("it holds the views [" + now + " ], and was saved with [" + then + " ]. Allocate the same views " +
                "before it as then, or bind those that come and go with encore::kokkos::protect");
  }

  void require_size(const Allocation& allocation, std::size_t piece) const {
    const std::size_t bytes = saved(control_.pieces[piece].name).size();
    if (allocation.record->size() == bytes) return;
    throw Error("view " + in_quotes(allocation.label) + " has " + std::to_string(allocation.record->size()) +
                " bytes, and was saved with " + std::to_string(bytes) + ". A view that changes its size must be " +
                "bound with encore::kokkos::protect");
  }

  void arrive() {
    for (const std::string& name : control_.variables) {
      if (std::none_of(variables().begin(), variables().end(), [&](const Variable& v) { return v.name == name; })) {
        throw Error("view " + in_quotes(name) + " was saved, and is not bound now: call encore::kokkos::protect " +
                    "before the loop reaches " + destination());
      }
    }
    for (const auto& [serial, piece] : pieces_) progress_.placed_then.push_back(serial);
    for (std::size_t i = 0; i < control_.regions.size(); ++i) {
      if (progress_.regions[i]->runs == 0) stand_in(*progress_.regions[i], control_.regions[i]);
    }
    for (std::size_t piece = 0; piece < targets_.size(); ++piece) restore_piece(piece);
    for (std::size_t i = 0; i < control_.regions.size(); ++i) {
      Region& region = *progress_.regions[i];
      if (region.runs != 0 && !progress_.is_over(region)) restore_extras(region, control_.regions[i]);
    }
    check(MPIX_Restore(nullptr));
    progress_.newest_then = allocations().newest();
  }

  /// For a region that was not on the way.
  void stand_in(Region& region, const Control::Region& entry) {
    for (const std::string& name : entry.extras) {
      if (!is_restored_elsewhere(name)) region.fail("what it passed to also() was saved, and it has not been reached");
    }
    std::vector<Sighting> views;
    for (const Control::View& view : entry.views) {
      if (view.piece >= 0 && targets_[view.piece].record == nullptr && !targets_[view.piece].is_bound) {
        find_by_label(region, view);
      }
      const Target target = view.piece >= 0 ? targets_[view.piece] : Target{};
      const Allocation* allocation = allocations().find(target.record, target.serial);
      views.push_back({allocation ? target.record : nullptr,
                       allocation ? word_of(target.record->data()) + view.offset : 0, allocation == nullptr});
    }
    region.assume(std::move(views));
    region.awaits_confirmation = true;
  }

  bool is_restored_elsewhere(const std::string& extra) const {
    for (std::size_t i = 0; i < control_.regions.size(); ++i) {
      const auto& names = control_.regions[i].extras;
      if (progress_.regions[i]->runs != 0 && std::count(names.begin(), names.end(), extra) != 0) return true;
    }
    return false;
  }

  void find_by_label(const Region& region, const Control::View& view) {
    std::vector<Allocation*> found;
    allocations().for_each_view([&](Allocation& each) {
      if (same_data(each.label, view.label) && pieces_.count(each.serial) == 0) found.push_back(&each);
    });
    const auto is_alias = [&](const Allocation* each) { return each->label != view.label; };
    if (!std::all_of(found.begin(), found.end(), is_alias)) {
      found.erase(std::remove_if(found.begin(), found.end(), is_alias), found.end());
    }
    // If the loop that moved it has been passed over, no label says where it ended.
    const bool in_doubt = progress_.is_on_the_way(region) && !is_only_one_of_its_size(view.piece, region);
    if (found.size() != 1 || in_doubt) {
      region.fail("its view " + in_quotes(view.label) + " was saved, and cannot be told among those that exist at " +
                  destination() + (allocations().missed_some() ? std::string("; ") + tool_advice : "") +
                  ". Allocate it before, under a label of its own, and pass through each earlier loop from its " +
                  "first_iteration()");
    }
    require_size(*found.front(), view.piece);
    targets_[view.piece] = {found.front()->record, found.front()->serial};
    pieces_.emplace(found.front()->serial, view.piece);
  }

  bool is_only_one_of_its_size(std::int64_t piece, const Region& region) const {
    const auto bytes_of = [&](std::int64_t each) { return saved(control_.pieces[each].name).size(); };
    const auto& views = control_.find_region(region.label)->views;
    return std::none_of(views.begin(), views.end(), [&](const Control::View& other) {
      return other.piece >= 0 && other.piece != piece && bytes_of(other.piece) == bytes_of(piece);
    });
  }

  void restore_piece(std::size_t piece) const {
    const Target& target = targets_[piece];
    Allocation* allocation = allocations().find(target.record, target.serial);
    if (allocation == nullptr) return;
    const std::string_view bytes = saved(control_.pieces[piece].name);
    space_of(*allocation).copy_from_host(target.record->data(), bytes.data(), bytes.size());
  }

  static void restore_extras(Region& region, const Control::Region& entry) {
    for (std::size_t i = 0; i < entry.extras.size(); ++i) {
      Extra& extra = region.extras[i];
      const std::string_view bytes = saved(entry.extras[i]);
      const Shape shape = stored_shape(entry.extras[i], bytes.data(), bytes.size());
      const std::size_t count = shape.extents[0];
      if (extra.container != nullptr) extra.array = extra.resized(extra.container, &count);
      load(entry.extras[i], extra.array, shape, bytes.data());
      if (extra.is_kept()) std::memcpy(extra.kept.data(), extra.array.data, shape.data_bytes());
    }
  }

  const Control& control_;
  Progress& progress_;
  std::vector<Target> targets_;                      // for each piece
  std::unordered_map<Serial, std::int64_t> pieces_;  // for each target
};

}  // namespace encore::kokkos::detail
