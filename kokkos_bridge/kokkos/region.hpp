// What is known of one labelled region: what it held when it last ran, and how that has changed over its runs.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "capture.hpp"
#include "hidden.hpp"
#include "numbers.hpp"
#include "place.hpp"
#include "variables.hpp"

namespace encore::kokkos::detail {

/// Where the data of the unmanaged views begins that the program has called transient.
[[gnu::visibility("default")]] inline std::set<Word>& transient_addresses() {
  static std::set<Word> addresses;
  return addresses;
}

class Region {
 public:
  Region(std::string_view region_label, std::int64_t loop_index) : label(region_label), loop(loop_index) {}

  const std::string label;
  const std::int64_t loop;
  std::int64_t iteration = -1;
  std::int64_t runs = 0;
  std::vector<Place> places;   // as of the last locate()
  std::size_t held_count = 0;  // the places after these are those from transient()
  std::vector<std::string> first_labels;
  std::vector<Extra> extras;
  std::vector<char> kept;               // the values among the extras
  std::vector<CapturedNumber> numbers;  // as of the last thorough note_body()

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
    transients_.clear();
    extras.clear();
    kept_bytes_ = objects_ = options_signature_ = 0;
  }

  void add_view(const Sighting& view) {
    added_.push_back(view);
    options_signature_ += signature_of(view.record);
  }

  void add_transient(const Record* record) {
    transients_.push_back(record);
    options_signature_ += signature_of(record);
  }

  template <typename T>
  void add_value(T& value) {
    Extra& extra = extras.emplace_back();
    extra.array = host_array(&value, 1, sizeof value);
    extra.is_value = true;
    if constexpr (sizeof value <= Extra::most_kept_bytes) {
      extra.kept_at = std::exchange(kept_bytes_, kept_bytes_ + sizeof value);
      if (kept.size() < kept_bytes_) kept.resize(kept_bytes_);
      std::memcpy(kept.data() + extra.kept_at, &value, sizeof value);
    }
  }

  /// Only its views are saved, so the rest must stay as a re-entry will make it again.
  void add_views_in(const Object& object) {
    std::vector<Sighting> found;
    Anatomy anatomy;
    anatomy.search(object, found);
    for (const Sighting& view : found) add_view(view);
    const std::uint64_t rest = anatomy.digest_of_the_rest();
    if (objects_ == object_digests_.size()) object_digests_.push_back(rest);
    const char* flaw = found.empty()                         ? "is not trivially copyable, and holds no view"
                       : anatomy.is_opaque()                 ? "owns memory in a map, a long string or the like"
                       : !anatomy.unmanaged().empty()        ? "holds an unmanaged view"
                       : object_digests_[objects_++] != rest ? "has changed in a member that is no view"
                                                             : nullptr;
    if (flaw == nullptr) return;
    fail(std::string("also() saves only the views of an object, and this one ") + flaw +
         ". Pass its members one by one, or give encore::protect functions that save and load it");
  }

  void end_notes() {
    seen_ = allocations_.newest();
    if (allocations_.missed_some()) locate(Views::alive);
  }

  /// Whether the run just noted holds the same views, in any order, as one of the last few that were located.
  bool is_familiar() const {
    const Word now = anatomy_.signature() + options_signature_;
    return now == familiar_[0] || now == familiar_[1] || now == familiar_[2] || now == familiar_[3];
  }

  /// The views are sure to be alive only during the region's own call, after a thorough note_body().
  enum class Views { alive, perhaps_freed };

  /// Brings `places` up to date with the last run, and with what has been freed since.
  void locate(Views views = Views::perhaps_freed) {
    if (std::exchange(has_glanced_, false) && !anatomy_.recall(captured_)) body_type_ = nullptr;
    held_count = captured_.size() + added_.size();
    const std::size_t count = held_count + transients_.size();
    if (places.size() != count) forget_places(count);
    const std::uint64_t losses = allocations_.losses();
    const bool has_lost_none = losses_ == losses;
    Sighting called = {nullptr, 0, false};
    for (std::size_t i = 0; i < count; ++i) {
      if (i >= held_count) called.record = transients_[i - held_count];
      const Sighting& view = i < captured_.size() ? captured_[i]
                             : i < held_count     ? added_[i - captured_.size()]
                                                  : called;
      Allocation* allocation = has_lost_none && places[i].record == view.record ? places[i].allocation : nullptr;
      if (allocation == nullptr || views != Views::alive) {
        allocation = views == Views::alive ? &allocations_.adopt(*view.record) : allocations_.find(view.record, seen_);
      }
      update(places[i], view, allocation);
      if (views == Views::alive) learn_extents(places[i], view);
    }
    losses_ = losses;
    if (views == Views::alive) seen_ = allocations_.newest();
    if (!is_familiar()) familiar_[newest_familiar_++ % familiar_.size()] = anatomy_.signature() + options_signature_;
    weigh_places();
    if (first_labels.size() == places.size()) return;
    first_labels.clear();
    for (const Place& place : places) first_labels.push_back(place.allocation ? place.allocation->label : "");
  }

  /// Decides which places are transient, and notes on each allocation how it is held.
  void weigh_places() {
    for (Place& place : places) {
      place.transient = place.called_transient && !may_be_live(place);
      if (place.allocation == nullptr) continue;
      Allocation& allocation = *place.allocation;
      allocation.held_state = allocation.held_state || !place.called_transient;
      if (allocation.loop > loop) continue;
      allocation.loop = loop;
      allocation.needed = !place.transient;
    }
  }

  /// Only during the region's own call, after locate().
  void require_all_views_found() const {
    if (opaque_body_) require_no_hidden_view(*opaque_body_);
    for (const Word data : anatomy_.unmanaged()) require_covered(data);
    const bool has_array = std::any_of(extras.begin(), extras.end(), [](const Extra& e) { return !e.is_value; });
    if (held_count == 0 && !has_array && variables().empty()) {
      fail(
          "the lambda captures no view. It must capture them by value, with [=]. A view that is captured by "
          "reference cannot be seen, nor can a member of a class, for which [=] captures only `this`: pass those to "
          "encore::kokkos::also, or bind them with encore::kokkos::protect");
    }
  }

  /// For a region that a re-entry did not pass: as if it had run with these views.
  void assume(std::vector<Sighting> views, std::size_t held) {
    for (std::size_t i = held; i < views.size(); ++i) transients_.push_back(views[i].record);
    views.resize(held);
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
    find_numbers(body, runs == 1, numbers);
    opaque_body_ = anatomy_.is_opaque() ? std::optional(body) : std::nullopt;
    if (!allocations_.missed_some()) body_type_ = type;
  }

  // A transient view that comes and goes says nothing of the places before it.
  void forget_places(std::size_t count) {
    if (std::exchange(last_held_count_, held_count) != held_count) places.clear();
    places.resize(std::min(places.size(), held_count));
    places.resize(count);
  }

  static void learn_extents(Place& place, const Sighting& view) {
    const bool is_other = std::exchange(place.extents_serial, place.serial) != place.serial;
    if (place.extents_shown == 2 && !is_other) return;
    const Extents extents = extents_of(*place.allocation, view.following);
    if (place.extents_shown != 0 && extents != place.extents) {
      place.is_reshaped = place.is_reshaped || (is_other && extents[0] != 0 && place.extents[0] != 0);
      place.extents = {};
    } else {
      place.extents = extents;
    }
    place.extents_shown = std::min(place.extents_shown + 1, 2);
  }

  bool is_called_transient(const Record* record) const {
    return std::find(transients_.begin(), transients_.end(), record) != transients_.end();
  }

  /// Whether transient() may have been given the half of a swapped pair that holds the result.
  bool may_be_live(const Place& place) const {
    if (place.habit == Habit::stays || place.habit == Habit::swaps_dead) return false;
    if (place.allocation == nullptr || place.transient_for_good || !is_called_transient(place.record)) return false;
    bool has_partner = false;
    allocations_.for_each_view([&](Allocation& each) {
      has_partner =
          has_partner || (!each.transient && are_alike(each, *place.allocation) && !is_called_transient(each.record));
    });
    return has_partner && !holds_addresses(element_type(*place.allocation));
  }

  void update(Place& place, const Sighting& sighting, Allocation* allocation) const {
    const struct {
      const Record* record;
      Serial serial;
      bool transient_for_good;
    } before = {place.record, place.serial, place.transient_for_good};
    place.allocation = allocation;
    place.record = sighting.record;
    place.serial = allocation != nullptr ? allocation->serial : 0;
    place.transient_for_good = allocation != nullptr && allocation->transient;
    place.called_transient = sighting.constant || place.transient_for_good || is_called_transient(sighting.record);
    if (allocation == nullptr) return;
    const Word offset = sighting.data - word_of(place.record->data());
    place.offset = offset < place.record->size() ? offset : 0;
    if (before.serial == 0) place.first_bytes = place.record->size();

    const bool moves = before.serial != 0 && before.serial != place.serial &&
                       allocations_.find(before.record, before.serial) != nullptr;
    if (place.habit < Habit::swaps && (moves || runs > 1)) place.habit = moves ? Habit::swaps : Habit::stays;
    if (moves && before.transient_for_good != place.transient_for_good) {
      fail("view " + in_quotes(place.allocation->label) + " has changed places with another, and one of them was " +
           "made transient for good. Pass transient(view) to checkpoint() instead, where it follows the variable");
    }
  }

  void require_covered(Word unmanaged) const {
    const auto covers = [&](const void* data, std::size_t bytes) { return unmanaged - word_of(data) < bytes; };
    const auto is_in = [&](const Array& array) {
      return array.shape.data_bytes() != 0 && covers(array.data, Runs(array, true).span_bytes());
    };
    bool is_covered = transient_addresses().count(unmanaged) != 0;
    for (const Extra& extra : extras) is_covered = is_covered || is_in(extra.array);
    for (const Variable& variable : variables()) is_covered = is_covered || is_in(variable.array(variable.view));
    allocations_.for_each_view([&](const Allocation& each) {
      is_covered =
          is_covered || ((each.loop >= 0 || each.transient) && covers(each.record->data(), each.record->size()));
    });
    if (is_covered) return;
    fail(
        "the lambda captures an unmanaged view, whose memory would not be saved. Pass the view to "
        "encore::kokkos::also, or to encore::kokkos::transient if it is constant or saved in another way");
  }

  void require_no_hidden_view(const Object& object) const {
    if (allocations_.missed_some()) {
      fail(std::string("the lambda holds a container or long string that may hide views, and ") + tool_advice);
    }
    std::vector<const Record*> known = bound_records(Cover::whole);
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
  std::uint64_t losses_ = 0;  // at the last locate()
  std::size_t kept_bytes_ = 0;
  std::size_t last_held_count_ = 0;
  std::size_t objects_ = 0;                    // given to also() so far in this run
  std::vector<std::uint64_t> object_digests_;  // of each at the first run
  Word options_signature_ = 0;
  std::array<Word, 4> familiar_ = {};
  std::size_t newest_familiar_ = 0;

  Anatomy anatomy_;
  const void* body_type_ = nullptr;  // set while `anatomy_` fits `captured_`
  bool has_glanced_ = false;         // `captured_` is older than what `anatomy_` remembers
  std::optional<Object> opaque_body_;
};

}  // namespace encore::kokkos::detail
