// What is known of one labelled region: what it held when it last ran, and how that has changed over its runs.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "array.hpp"
#include "capture.hpp"
#include "hidden.hpp"
#include "variables.hpp"

namespace encore::kokkos::detail {

/// Something from also() that is no allocation of Kokkos's.
struct Extra {
  static constexpr std::size_t most_kept_bytes = 64;

  Array array;
  void* container = nullptr;  // if it can change its size
  Array (*resized)(void* container, const std::size_t* count) = nullptr;
  bool is_value = false;
  std::array<char, most_kept_bytes> kept = {};  // a small value as the region left it, for when its loop is over

  bool is_kept() const { return is_value && array.shape.data_bytes() <= most_kept_bytes; }
  const void* identity() const { return container != nullptr ? container : array.data; }
  Array current() const { return container != nullptr ? resized(container, nullptr) : array; }
};

/// A view's place in a region. The lambda's come first, in the order of its captures, and then those from also().
struct Place {
  Allocation* allocation = nullptr;  // null if it has been freed; good only until the program runs again
  const Record* record = nullptr;
  Serial serial = 0;
  std::int64_t offset = 0;
  bool transient = false;
  bool transient_for_good = false;
  bool has_moved = false;  // it has held more than one allocation
};

class Region {
 public:
  Region(std::string_view region_label, std::size_t loop_index) : label(region_label), loop(loop_index) {}

  const std::string label;
  const std::size_t loop;
  std::int64_t iteration = -1;
  std::int64_t runs = 0;
  bool awaits_confirmation = false;  // a later region's commit took its places on trust
  std::vector<Place> places;         // as of the last locate()
  std::vector<std::string> first_labels;
  std::vector<Extra> extras;

  [[noreturn]] void fail(const std::string& why) const {
    throw Error("encore::kokkos::checkpoint(" + in_quotes(label) + ", " + std::to_string(iteration) + "): " + why);
  }

  /// Notes the lambda's views. Any run may be the last before another region commits, so each must do this.
  template <typename Body>
  [[gnu::always_inline]] void note_body(const Body& body, bool thoroughly) {
    static constexpr char type = 0;
    has_glanced_ = !thoroughly && body_type_ == &type && anatomy_.glance(std::addressof(body));
    if (!has_glanced_) search_body(body, &type);
  }

  /// After note_body(), and followed by the add_ calls and end_notes().
  void begin_options() {
    added_.clear();
    opaque_added_.clear();
    transients_.clear();
    extras.clear();
  }

  void add_view(const Record* record, const void* data) { added_.push_back({record, word_of(data), false}); }
  void add_transient(const Record* record) { transients_.push_back(record); }
  const std::vector<const Record*>& transients() const { return transients_; }

  void add_views_in(const Object& object) {
    std::vector<Sighting> found;
    Anatomy anatomy;
    anatomy.search(object, found);
    if (anatomy.is_opaque()) opaque_added_.push_back(object);
    added_.insert(added_.end(), found.begin(), found.end());
    if (found.empty()) {
      fail(
          "also() was given an object that is not trivially copyable and in which no view was found. Pass its "
          "members one by one, or give encore::protect functions that save and load it");
    }
  }

  void end_notes() {
    seen_ = allocations_.newest();
    if (allocations_.missed_some()) locate(Views::alive);
  }

  /// The views are sure to be alive only during the region's own call, after a thorough note_body().
  enum class Views { alive, perhaps_freed };

  /// Brings `places` up to date with the last run, and with what has been freed since.
  void locate(Views views = Views::perhaps_freed) {
    if (std::exchange(has_glanced_, false) && !anatomy_.recall(captured_)) body_type_ = nullptr;
    places.resize(captured_.size() + added_.size());
    for (std::size_t i = 0; i < places.size(); ++i) {
      const Sighting& view = i < captured_.size() ? captured_[i] : added_[i - captured_.size()];
      update(places[i], view,
             views == Views::alive ? &allocations_.adopt(*view.record) : allocations_.find(view.record, seen_));
    }
    if (views == Views::alive) seen_ = allocations_.newest();
    if (first_labels.size() == places.size()) return;
    first_labels.clear();
    for (const Place& place : places) first_labels.push_back(place.allocation ? place.allocation->label : "");
  }

  /// Only during the region's own call, after locate().
  void require_all_views_found() const {
    if (opaque_body_) require_no_hidden_view(*opaque_body_);
    for (const Object& object : opaque_added_) require_no_hidden_view(object);
    const bool has_array = std::any_of(extras.begin(), extras.end(), [](const Extra& e) { return !e.is_value; });
    if (places.empty() && !has_array && variables().empty()) {
      fail(
          "the lambda captures no view. It must capture them by value, with [=]. A view that is captured by "
          "reference cannot be seen, nor can a member of a class, for which [=] captures only `this`: pass those to "
          "encore::kokkos::also, or bind them with encore::kokkos::protect");
    }
  }

  /// For a region that a re-entry did not pass: as if it had run with these views.
  void assume(std::vector<Sighting> views) {
    captured_ = std::move(views);
    seen_ = allocations_.newest();
    locate();
  }

 private:
  template <typename Body>
  [[gnu::noinline]] void search_body(const Body& lambda, const void* type) {
    const Object body = object_of(lambda);
    body_type_ = nullptr;
    anatomy_.search(body, captured_);
    opaque_body_ = anatomy_.is_opaque() ? std::optional(body) : std::nullopt;
    if (!allocations_.missed_some()) body_type_ = type;
  }

  void update(Place& place, const Sighting& sighting, Allocation* allocation) const {
    const Place before = place;
    place = {allocation, sighting.record};
    place.transient = sighting.constant || std::count(transients_.begin(), transients_.end(), sighting.record) != 0;
    if (place.allocation != nullptr) {
      const Word offset = sighting.data - word_of(place.record->data());
      place.serial = place.allocation->serial;
      place.offset = offset < place.record->size() ? offset : 0;
      place.transient_for_good = place.allocation->transient;
      place.transient = place.transient || place.transient_for_good;
    }
    const bool moves = before.serial != 0 && before.serial != place.serial;
    place.has_moved = before.has_moved || moves;
    if (moves && place.allocation != nullptr && before.transient_for_good != place.transient_for_good &&
        allocations_.find(before.record, before.serial) != nullptr) {
      fail("view " + in_quotes(place.allocation->label) + " has changed places with another, and one of them was " +
           "made transient for good. Pass transient(view) to checkpoint() instead, where it follows the variable");
    }
  }

  void require_no_hidden_view(const Object& object) const {
    if (allocations_.missed_some()) {
      fail(std::string("the lambda holds a container or long string that may hide views, and ") + tool_advice);
    }
    std::vector<const Record*> known = bound_records(Cover::whole);
    known.insert(known.end(), transients_.begin(), transients_.end());
    for (const Place& place : places) known.push_back(place.record);
    std::sort(known.begin(), known.end());
    const auto is_known = [&](const Allocation& each) {
      return each.transient || std::binary_search(known.begin(), known.end(), each.record);
    };
    if (const auto hidden = find_hidden_view(object, is_known)) {
      fail("view " + in_quotes(*hidden) + " is captured inside something other than a struct, array or vector " +
           "(a map or a std::function, say), where its place cannot be told. Pass the container or the view to " +
           "encore::kokkos::also");
    }
  }

  Allocations& allocations_ = allocations();
  std::vector<Sighting> captured_;
  std::vector<Sighting> added_;
  std::vector<const Record*> transients_;
  Serial seen_ = 0;

  Anatomy anatomy_;
  const void* body_type_ = nullptr;  // set while `anatomy_` fits `captured_`
  bool has_glanced_ = false;         // `captured_` is older than what `anatomy_` remembers
  std::optional<Object> opaque_body_;
  std::vector<Object> opaque_added_;
};

}  // namespace encore::kokkos::detail
