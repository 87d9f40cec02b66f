// The way back to the last commit: each region on it is skipped, and shows which views are now in its places.
#pragma once

#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "aliases.hpp"
#include "control.hpp"
#include "inherited.hpp"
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
      for (const Control::View& view : all_views(region)) {
        progress.regions.back()->first_labels.push_back(view.first_label);
      }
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
    for (const Control::View& view : all_views(entry)) {
      if (view.piece >= 0) restore_piece(view.piece);
    }
    restore_extras(region, entry);
    return false;
  }

 private:
  /// Where a piece goes. Each loop has its own answer, and the last that held the piece is right.
  struct Target {
    const Record* record = nullptr;
    Serial serial = 0;
    std::int64_t loop = -1;
    bool is_bound = false;  // a bound variable holds it, and will be restored by itself
  };
  struct Owner {
    std::int64_t piece;
    std::int64_t loop;
  };

  static std::vector<Control::View> all_views(const Control::Region& entry) {
    std::vector<Control::View> views = entry.views;
    views.insert(views.end(), entry.transients.begin(), entry.transients.end());
    return views;
  }

  void match_places(Region& region, const Control::Region& entry) {
    if (region.extras.size() != entry.extras.size()) {
      region.fail("also() adds " + std::to_string(region.extras.size()) + " values or arrays, and " +
                  std::to_string(entry.extras.size()) + " were saved");
    }
    const std::vector<const Record*> bound = bound_records(Cover::whole);
    const auto is_bound = [&](const Place* place) {
      return std::count(bound.begin(), bound.end(), place->record) != 0;
    };
    std::vector<Place*> places;
    for (std::size_t i = 0; i < region.held_count; ++i) places.push_back(&region.places[i]);
    std::vector<Control::View> views = entry.views;
    if (places.size() != views.size()) {  // a bound view has no place while it is empty
      const auto was_bound = [](const Control::View& view) { return view.piece == Control::View::bound; };
      places.erase(std::remove_if(places.begin(), places.end(), is_bound), places.end());
      views.erase(std::remove_if(views.begin(), views.end(), was_bound), views.end());
    }
    if (places.size() != views.size()) refuse_other_views(region, entry);
    if (region.places.size() - region.held_count == entry.transients.size()) {  // these may come and go
      for (std::size_t i = region.held_count; i < region.places.size(); ++i) places.push_back(&region.places[i]);
      views.insert(views.end(), entry.transients.begin(), entry.transients.end());
    }
    for (std::size_t i = 0; i < views.size(); ++i) {
      places[i]->habit = static_cast<Habit>(views[i].habit);
      if (!is_bound(places[i])) {
        match_place(region, *places[i], views[i]);
      } else if (views[i].piece >= 0) {
        targets_[views[i].piece].is_bound = true;
      }
    }
    region.weigh_places();
  }

  void match_place(const Region& region, const Place& place, const Control::View& view) {
    Allocation& allocation = *place.allocation;
    const auto fail = [&](const std::string& why) { region.fail("view " + in_quotes(allocation.label) + why); };
    const bool was_transient = view.transient != 0 && view.piece != Control::View::freed;
    if (!place.called_transient && (was_transient || view.piece == Control::View::bound)) {
      fail(" was not saved with the region: it was transient or bound then, and is not now");
    }
    if (view.piece < 0) return;
    const Control::Piece& piece = control_.pieces[view.piece];
    const auto owner = owners_.find(place.serial);
    Target& target = targets_[view.piece];
    const bool is_at_odds =
        (target.loop == region.loop && target.serial != place.serial) ||
        (owner != owners_.end() && owner->second.loop == region.loop && owner->second.piece != view.piece);
    const std::string change =
        is_at_odds ? " does not share its memory with the same views as when it was saved" : change_in(place, view);
    if (!change.empty() && (place.called_transient || piece.name.empty())) return;
    if (!change.empty()) fail(change);
    target = {place.record, place.serial, region.loop};
    owners_[place.serial] = {view.piece, region.loop};
  }

  /// How the view in a place differs from the one that was saved there; empty if in nothing that matters.
  std::string change_in(const Place& place, const Control::View& view) const {
    Allocation& allocation = *place.allocation;
    const Control::Piece& piece = control_.pieces[view.piece];
    const std::string remedy = ". A view that changes its size must be bound with encore::kokkos::protect";
    const std::string extents = text_of(place.extents);
    if (place.serial > progress_.inherited && !has_saved_label(allocation) &&
        !same_data(allocation.label, view.first_label)) {
      return " is in the place where " + in_quotes(piece.label) + " was saved. If they are one piece of data, say so " +
             "with encore::kokkos::alias";
    }
    if (allocation.record->size() != static_cast<std::size_t>(piece.bytes)) {
      return " has " + std::to_string(allocation.record->size()) + " bytes, and was saved with " +
             std::to_string(piece.bytes) + remedy;
    }
    if (element_type(allocation) != piece.element_type) {
      return " has elements of " + element_type(allocation) + ", and was saved with " + piece.element_type;
    }
    if (!extents.empty() && !view.extents.empty() && extents != view.extents) {
      return " has the extents " + extents + ", and was saved with " + view.extents + remedy;
    }
    if (place.offset == view.offset) return {};
    return " is a subview at byte " + std::to_string(place.offset) + ", and was saved as one at byte " +
           std::to_string(view.offset) +
           ". Choose subviews by the iteration, or bind them with encore::kokkos::protect";
  }

  bool has_saved_label(const Allocation& allocation) const {
    return std::any_of(control_.pieces.begin(), control_.pieces.end(),
                       [&](const Control::Piece& piece) { return same_data(piece.label, allocation.label); });
  }

  [[noreturn]] void refuse_other_views(const Region& region, const Control::Region& entry) const {
    std::string now;
    std::string then;
    for (std::size_t i = 0; i < region.held_count; ++i) now += ' ' + in_quotes(region.places[i].allocation->label);
    for (const Control::View& view : entry.views) then += ' ' + in_quotes(view.first_label);
    region.fail("it holds the views [" + now + " ], and was saved with [" + then + " ]. Allocate the same views " +
                "before it as then, or bind those that come and go with encore::kokkos::protect");
  }

  void arrive() {
    for (const std::string& name : control_.variables) {
      if (std::none_of(variables().begin(), variables().end(), [&](const Variable& v) { return v.name == name; })) {
        throw Error("view " + in_quotes(name) + " was saved, and is not bound now: call encore::kokkos::protect " +
                    "before the loop reaches " + destination());
      }
    }
    settle_targets();
    for (std::size_t i = 0; i < control_.regions.size(); ++i) {
      if (progress_.regions[i]->runs == 0) stand_in(*progress_.regions[i], control_.regions[i]);
    }
    for (std::size_t piece = 0; piece < targets_.size(); ++piece) restore_piece(piece);
    for (std::size_t i = 0; i < control_.regions.size(); ++i) {
      Region& region = *progress_.regions[i];
      if (region.runs != 0 && !progress_.is_over(region)) restore_extras(region, control_.regions[i]);
    }
    check(MPIX_Restore(control_name));
    progress_.loops.back().newest_before = allocations().newest();
  }

  void settle_targets() {
    std::unordered_set<Serial> taken;
    for (std::size_t piece = 0; piece < targets_.size(); ++piece) {
      Target& target = targets_[piece];
      if (target.is_bound) continue;
      if (target.loop == control_.pieces[piece].loop && owners_.at(target.serial).loop == target.loop) {
        taken.insert(target.serial);
      } else {
        target = {};
      }
    }
    for (const std::int64_t optional : {0, 1}) {
      for (std::size_t piece = 0; piece < targets_.size(); ++piece) {
        const bool is_open = targets_[piece].record == nullptr && !targets_[piece].is_bound;
        if (is_open && control_.pieces[piece].optional == optional) find_left_over(piece, taken);
      }
    }
    for (const auto& region : progress_.regions) {
      for (const Place& place : region->places) {
        if (place.transient) taken.insert(place.serial);
      }
    }
    restart_if_spoilt(progress_.inherited, taken);
  }

  /// For a region that was not on the way.
  void stand_in(Region& region, const Control::Region& entry) {
    for (const std::string& name : entry.extras) {
      if (!is_restored_elsewhere(name)) region.fail("what it passed to also() was saved, and it has not been reached");
    }
    const std::vector<Control::View> views = all_views(entry);
    std::vector<Sighting> sightings;
    for (const Control::View& view : views) {
      const Target target = view.piece >= 0 ? targets_[view.piece] : Target{};
      const bool is_alive = allocations().find(target.record, target.serial) != nullptr;
      sightings.push_back({is_alive ? target.record : nullptr,
                           is_alive ? word_of(target.record->data()) + view.offset : 0,
                           view.transient != 0 || view.piece == Control::View::bound});
    }
    region.assume(std::move(sightings), entry.views.size());
    for (std::size_t i = 0; i < views.size(); ++i) region.places[i].habit = static_cast<Habit>(views[i].habit);
  }

  bool is_restored_elsewhere(const std::string& extra) const {
    for (std::size_t i = 0; i < control_.regions.size(); ++i) {
      const auto& names = control_.regions[i].extras;
      if (progress_.regions[i]->runs != 0 && std::count(names.begin(), names.end(), extra) != 0) return true;
    }
    return false;
  }

  /// For a piece that no region on the way has shown: the commit made sure that only one view can be meant.
  void find_left_over(std::size_t index, std::unordered_set<Serial>& taken) {
    const Control::Piece& piece = control_.pieces[index];
    const std::vector<const Record*> bound = bound_records(Cover::whole);
    std::vector<Allocation*> found;
    allocations().for_each_view([&](Allocation& each) {
      if (each.record->size() == static_cast<std::size_t>(piece.bytes) && element_type(each) == piece.element_type &&
          !each.transient && taken.count(each.serial) == 0 && has_saved_label(each) &&
          std::count(bound.begin(), bound.end(), each.record) == 0) {
        found.push_back(&each);
      }
    });
    const auto is_other = [&](const Allocation* each) { return each->label != piece.label; };
    if (!std::all_of(found.begin(), found.end(), is_other)) {  // as a view and its mirror are told apart
      found.erase(std::remove_if(found.begin(), found.end(), is_other), found.end());
    }
    if (piece.optional != 0 && found.empty()) return;
    if (piece.optional == 0 && found.size() != 1) {
      throw Error("view " + in_quotes(piece.label) + " was saved, and cannot be told among those that exist at " +
                  destination() + (allocations().missed_some() ? std::string("; ") + tool_advice : "") +
                  ". Allocate it before, with the same size, and pass through each earlier loop from its " +
                  "first_iteration()");
    }
    Allocation& allocation = *found.front();
    targets_[index] = {allocation.record, allocation.serial, piece.loop};
    taken.insert(allocation.serial);
    allocation.loop = piece.loop;
    allocation.needed = !piece.name.empty();
    allocation.held_state = allocation.held_state || allocation.needed;
  }

  void restore_piece(std::size_t index) const {
    const Control::Piece& piece = control_.pieces[index];
    Allocation* allocation = allocations().find(targets_[index].record, targets_[index].serial);
    if (allocation == nullptr || piece.name.empty()) return;
    const std::string_view bytes = saved(piece.name);
    if (bytes.size() != allocation->record->size()) {
      throw Error("view " + in_quotes(allocation->label) + " has " + std::to_string(allocation->record->size()) +
                  " bytes, and was saved with " + std::to_string(bytes.size()));
    }
    space_of(*allocation).copy_from_host(allocation->record->data(), bytes.data(), bytes.size());
  }

  static void restore_extras(Region& region, const Control::Region& entry) {
    for (std::size_t i = 0; i < entry.extras.size(); ++i) {
      Extra& extra = region.extras[i];
      const std::string_view bytes = saved(entry.extras[i]);
      const Shape shape = stored_shape(entry.extras[i], bytes.data(), bytes.size());
      const std::size_t count = shape.extents[0];
      if (extra.container != nullptr) extra.array = extra.resized(extra.container, &count);
      load(entry.extras[i], extra.array, shape, bytes.data());
      if (extra.is_kept()) std::memcpy(region.kept.data() + extra.kept_at, extra.array.data, shape.data_bytes());
    }
  }

  const Control& control_;
  Progress& progress_;
  std::vector<Target> targets_;               // for each piece
  std::unordered_map<Serial, Owner> owners_;  // for each target
};

}  // namespace encore::kokkos::detail
