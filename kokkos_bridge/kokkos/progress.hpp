// Which loops and regions have run since the program last entered its resilient loop.
#pragma once

#include <algorithm>
#include <limits>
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
  Serial newest_before = std::numeric_limits<Serial>::max();  // a re-entry may not make the later allocations again
};

/// The names that first_iteration() has been given for loops that have not begun.
struct Announcements {
  std::vector<std::string> names;
  std::size_t fresh = 0;  // this many, at the end, have come since the last region

  void add(std::string_view name) {
    const auto known = std::find(names.begin(), names.end(), name);
    if (known != names.end()) remove(known - names.begin());
    names.emplace_back(name);
    ++fresh;
  }

  void remove(std::size_t index) {
    if (names.size() - index <= fresh) --fresh;
    names.erase(names.begin() + index);
  }
};

struct Progress {
  std::vector<Loop> loops;  // all but the last are over
  std::vector<std::unique_ptr<Region>> regions;
  Serial inherited = 0;  // the allocations up to this one have lived through a recovery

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

  bool is_over(const Region& region) const { return region.loop + 1 != static_cast<std::int64_t>(loops.size()); }

  /// Whether a re-entry would call the region on its way back to here.
  bool is_on_the_way(const Region& region) const { return region.iteration == loops[region.loop].iteration; }

  /// Whether the region ran in the last iteration and has yet to run in this one.
  bool is_expected(const Region& region) const {
    return !is_over(region) && region.iteration == loops.back().previous_iteration;
  }

  [[gnu::always_inline]] Region& enter(std::string_view label, std::int64_t iteration, Announcements& announced) {
    // Inlined into the program, the comparison with a literal is an instruction or two.
    if (latest_ == nullptr || !is_named(*latest_, label)) latest_ = &find_or_add(label, iteration, announced);
    Region* region = latest_;
    announced.fresh = 0;
    Loop& loop = loops.back();
    if (iteration <= region->iteration || iteration < loop.iteration || is_over(*region)) refuse(*region, iteration);
    if (iteration != loop.iteration) loop.previous_iteration = std::exchange(loop.iteration, iteration);
    region->iteration = iteration;
    ++region->runs;
    return *region;
  }

 private:
  [[gnu::always_inline]] static bool is_named(const Region& region, std::string_view label) {
    return region.label.size() == label.size() && std::memcmp(region.label.data(), label.data(), label.size()) == 0;
  }

  [[gnu::noinline]] Region& find_or_add(std::string_view label, std::int64_t iteration, Announcements& announced) {
    if (Region* region = find_region(label)) return *region;
    const std::vector<std::string>& names = announced.names;
    std::size_t name = std::find(names.begin(), names.end(), label) - names.begin();
    if (loops.empty() || name < names.size() || announced.fresh != 0 || iteration < loops.back().iteration) {
      const std::size_t choices = announced.fresh != 0 ? announced.fresh : names.size();
      if (name == names.size() && choices > 1) {
        throw Error("encore::kokkos::checkpoint(" + in_quotes(label) + ") begins a loop, which may be " +
                    in_quotes(names[name - 2]) + " or " + in_quotes(names[name - 1]) + ". Give first_iteration() the " +
                    "label of the loop's first region, or call it right before its loop");
      }
      if (name == names.size() && choices == 1) --name;
      loops.push_back({name < names.size() ? names[name] : std::string(label), -1, -1, allocations().newest()});
      if (name < names.size()) announced.remove(name);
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
