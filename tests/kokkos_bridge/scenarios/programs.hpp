// Programs that are made up from a seed: loops of regions that capture, swap and rotate a few views.
#pragma once

#include <numeric>
#include <random>
#include <vector>

#include "stage.hpp"

namespace scenarios {

class MadeUpProgram {
 public:
  explicit MadeUpProgram(unsigned seed) : random_(seed), variables_(3 + below(4)) {
    labels_are_equal_ = below(6) == 0;
    lives_outside_ = below(6) == 0;
    for (int count = 1 + below(3); count > 0; --count) loops_.push_back(make_loop());
  }

  void describe() const {
    const auto list = [](const std::vector<int>& variables) {
      std::string text;
      for (const int k : variables) text += " v" + std::to_string(k);
      return text;
    };
    for (const Loop& loop : loops_) {
      note("loop", "of " + std::to_string(loop.iterations));
      for (const Region& region : loop.regions) {
        note("region",
             region.runs.text() + " holds" + list(region.captures) + ", commits " + region.commits.text() +
                 (region.rotation.empty() ? "" : "; " + region.rotates.text() + " rotate" + list(region.rotation)));
      }
    }
  }

  void run() const {
    static std::vector<Vector> outside;
    std::vector<Vector> inside;
    std::vector<Vector>& views = lives_outside_ ? outside : inside;
    if (views.empty()) {
      for (int k = 0; k < variables_ + 2; ++k) {
        views.push_back(vector(labels_are_equal_ ? "v" : "v" + std::to_string(k), k < variables_ ? 8 : 16));
        views.back()(1) += k;
      }
      Kokkos::push_finalize_hook([] { outside.clear(); });
    }
    for (std::size_t l = 0; l < loops_.size(); ++l) run_loop(loops_[l], "loop " + std::to_string(l) + ' ', views);
    for (int k = 0; k <= variables_; ++k) report(views[k]);
  }

 private:
  /// A set of iterations.
  struct When {
    int period = 1, phase = 0, from = 0, until = 99;
    bool operator()(int i) const { return i % period == phase && i >= from && i < until; }
    std::string text() const {
      if (period != 1) return "i%" + std::to_string(period) + "==" + std::to_string(phase);
      return is_always() ? "always" : from != 0 ? "i>=" + std::to_string(from) : "i<" + std::to_string(until);
    }
    bool is_always() const { return period == 1 && from == 0 && until == 99; }
  };
  struct Region {
    When runs, commits;
    std::vector<int> captures;
    When rotates;
    std::vector<int> rotation;  // of variables, after the region
    int transient = -1;         // if the region is a stencil on the last two variables: which it calls transient
  };
  struct Loop {
    int iterations;
    std::vector<Region> regions;
  };

  int below(int limit) { return static_cast<int>(random_() % limit); }

  When sometimes(int percent) {
    if (below(100) >= percent) return {};
    const int number = 2 + below(2);
    const When choices[] = {{number, 0}, {number, 0}, {number, 1}, {1, 0, number - 1}, {1, 0, 0, number}};
    return choices[below(5)];
  }

  std::vector<int> some_of(std::vector<int> items, std::size_t most) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
    items.resize(std::min(items.size(), most));
    return items;
  }

  Loop make_loop() {
    Loop loop = {2 + below(5), std::vector<Region>(1 + below(3))};
    std::vector<int> all(variables_);
    std::iota(all.begin(), all.end(), 0);
    std::vector<int> held_at_first;
    std::vector<int> always_held;
    for (Region& region : loop.regions) {
      region.runs = sometimes(30);
      region.commits = below(4) == 0 ? When{1, 0, 0, 0} : sometimes(50);
      region.captures = some_of(all, 1 + below(3));
      for (const int k : region.captures) {
        if (region.runs.is_always()) always_held.push_back(k);
        if (region.runs(0) && !std::count(held_at_first.begin(), held_at_first.end(), k)) held_at_first.push_back(k);
      }
    }
    // The manual's rule: a loop exchanges the views that its regions hold from the first iteration on. Some loops bend
    // it, with one exchange between such a view and any others.
    const bool bends_the_rule = !always_held.empty() && !lives_outside_ && below(5) == 0;
    for (Region& region : loop.regions) {
      region.rotates = sometimes(25);
      if (!bends_the_rule && below(2) == 0) region.rotation = some_of(held_at_first, 2 + below(2));
    }
    if (bends_the_rule) {
      all.erase(all.begin() + always_held[0]);
      loop.regions.back().rotation = some_of(all, 1 + below(2));
      loop.regions.back().rotation.push_back(always_held[0]);
    }
    if (loop.regions.size() < 3 && below(4) == 0) {
      const std::vector<int> pair = {variables_, variables_ + 1};
      loop.regions.insert(loop.regions.begin() + below(2), {{}, sometimes(50), pair, {}, pair, below(2)});
    }
    return loop;
  }

  static void run_loop(const Loop& loop, const std::string& name, std::vector<Vector>& views) {
    for (int i = ek::first_iteration(name); i < loop.iterations; ++i) {
      for (std::size_t r = 0; r < loop.regions.size(); ++r) {
        const Region& region = loop.regions[r];
        if (region.runs(i)) run_region(region, name + std::to_string(r), i, views);
        for (std::size_t k = 1; region.rotates(i) && k < region.rotation.size(); ++k) {
          std::swap(views[region.rotation[k - 1]], views[region.rotation[k]]);
        }
      }
    }
  }

  static void run_region(const Region& region, const std::string& label, int i, const std::vector<Vector>& views) {
    std::vector<Vector> held;
    for (const int k : region.captures) held.push_back(views[k]);
    if (region.transient >= 0) {
      const auto stencil = [held] { derive(held[1], held[0]); };
      return ek::checkpoint(label, i, stencil, region.commits, ek::transient(held[region.transient]));
    }
    const auto advance = [held, i] {
      for (std::size_t k = 0; k < held.size(); ++k) stir(held[k], held[(k + 1) % held.size()](1) + i);
    };
    ek::checkpoint(label, i, advance, region.commits);
  }

  std::mt19937 random_;
  int variables_;
  bool labels_are_equal_ = false;
  bool lives_outside_ = false;  // of the resilient loop
  std::vector<Loop> loops_;
};

inline const bool programs_added = add("made_up", [] {
  const MadeUpProgram program(std::stoul(variant));
  if (rank == 0 && ticks == 0) program.describe();
  program.run();
});

}  // namespace scenarios
