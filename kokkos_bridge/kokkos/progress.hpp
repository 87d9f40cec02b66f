// Which loops and regions have run since the program last entered its resilient loop.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "region.hpp"

namespace encore::kokkos::detail {

struct Loop {
  std::string name;  // what first_iteration() was given, or the first region's label
  std::int64_t iteration = -1;
  std::int64_t previous_iteration = -1;
};

struct Progress {
  std::vector<Loop> loops;  // all but the last are over
  std::vector<std::unique_ptr<Region>> regions;
  Serial inherited = 0;  // the allocations up to this one have lived through a recovery

  // Of the last commit or restore:
  Serial newest_then = 0;
  std::vector<Serial> placed_then;  // the allocations whose places a re-entry will see before it restores

  Region* find_region(std::string_view label) const {
    for (const auto& region : regions) {
      if (region->label == label) return region.get();
    }
    return nullptr;
  }

  bool knows(std::string_view label) const {
    return find_region(label) != nullptr ||
           std::any_of(loops.begin(), loops.end(), [&](const Loop& loop) { return loop.name == label; });
  }

  bool is_over(const Region& region) const { return region.loop + 1 != loops.size(); }

  /// Whether a re-entry would call the region on its way back to here.
  bool is_on_the_way(const Region& region) const { return region.iteration == loops[region.loop].iteration; }

  /// Whether the region ran in the last iteration and has yet to run in this one.
  bool is_expected(const Region& region) const {
    return !is_over(region) && region.iteration == loops.back().previous_iteration;
  }

  /// `announced` is the name of a loop that is about to begin, if first_iteration() has told of one.
  [[gnu::always_inline]] Region& enter(std::string_view label, std::int64_t iteration, std::string& announced) {
    // Inlined into the program, the comparison with a literal is an instruction or two.
    if (latest_ == nullptr || !is_named(*latest_, label)) latest_ = &find_or_add(label, iteration, announced);
    Region* region = latest_;
    if (!announced.empty()) announced.clear();
    Loop& loop = loops.back();
    if (iteration <= region->iteration || iteration < loop.iteration || is_over(*region)) refuse(*region, iteration);
    if (iteration != loop.iteration) loop.previous_iteration = std::exchange(loop.iteration, iteration);
    region->iteration = iteration;
    ++region->runs;
    return *region;
  }

  /// After locate(): did the last commit guess right what the region would hold now?
  void confirm(Region& region, const std::vector<Place>& guessed) const {
    region.awaits_confirmation = false;
    const std::vector<const Record*> bound = bound_records(Cover::whole);
    for (std::size_t i = 0; i < region.places.size(); ++i) {
      const Place& place = region.places[i];
      if (place.transient || place.serial > newest_then) continue;
      if (i < guessed.size() && guessed[i].serial == place.serial && !guessed[i].transient) continue;
      if (std::count(placed_then.begin(), placed_then.end(), place.serial) != 0) continue;
      if (std::count(bound.begin(), bound.end(), place.record) != 0) continue;
      region.fail("view " + in_quotes(place.allocation->label) + " is not in the place that the last commit, by " +
                  "another region, saved for it. Capture it in the region that commits too, or bind it with " +
                  "encore::kokkos::protect");
    }
  }

 private:
  [[gnu::always_inline]] static bool is_named(const Region& region, std::string_view label) {
    return region.label.size() == label.size() && std::memcmp(region.label.data(), label.data(), label.size()) == 0;
  }

  [[gnu::noinline]] Region& find_or_add(std::string_view label, std::int64_t iteration, const std::string& announced) {
    if (Region* region = find_region(label)) return *region;
    if (loops.empty() || !announced.empty() || iteration < loops.back().iteration) {
      loops.push_back({announced.empty() ? std::string(label) : announced});
    }
    return *regions.emplace_back(std::make_unique<Region>(label, loops.size() - 1));
  }

  [[noreturn]] void refuse(const Region& region, std::int64_t iteration) const {
    std::string why = "the iteration must not be negative";
    if (iteration >= 0 && is_over(region)) {
      why = "its loop ended when loop " + in_quotes(loops.back().name) + " began. Loops of regions may follow " +
            "each other but not nest: put the inner loop inside one region";
    } else if (iteration >= 0) {
      why = "its loop has already been at iteration " + std::to_string(loops.back().iteration) + ". A region runs " +
            "once in an iteration, and iterations rise: give each region, and each run of a loop, its own label";
    }
    throw Error("encore::kokkos::checkpoint(" + in_quotes(region.label) + ", " + std::to_string(iteration) +
                "): " + why);
  }

  Region* latest_ = nullptr;
};

}  // namespace encore::kokkos::detail
