// When regions commit, and how a re-entry finds its way back through several.
#pragma once

#include <chrono>
#include <thread>
#include <utility>

#include "stage.hpp"

namespace scenarios {

inline void filtered() {
  using namespace std::chrono_literals;
  const Vector u = vector("u");
  note("latest", std::to_string(ek::latest_version("step")));
  for (int i = ek::first_iteration("step"); i < steps; ++i) {
    const auto advance = [=] { stir(u); };
    if (variant == "always") ek::checkpoint("step", i, advance);
    if (variant == "every") ek::checkpoint("step", i, advance, encore::every(4));
    if (variant == "never") ek::checkpoint("step", i, advance, encore::every(0));
    if (variant == "callable") ek::checkpoint("step", i, advance, [](int step) { return step == 2 || step == 5; });
    if (variant == "due") ek::checkpoint("step", i, advance, encore::due);
    if (variant == "hourly") ek::checkpoint("step", i, advance, encore::every(1h));
    if (variant == "impatient") {  // one rank's period has passed, and the other's has not
      if (i == 3) std::this_thread::sleep_for(2ms);
      ek::checkpoint("step", i, advance, encore::every(rank == 1 && i == 3 ? 1ms : 3600s));
    }
    if (ek::latest_version("step") == i) note("committed", std::to_string(i));
  }
  note("unknown", std::to_string(ek::latest_version("no such region")));
  report(u);
}

/// Three regions in a loop. The variant names those that commit.
inline void phases() {
  Vector a = vector("a"), b = vector("b"), spare = vector("spare"), c = vector("c");
  const auto commits = [](char region, int i) { return i % 2 == 0 && variant.find(region) != std::string::npos; };
  for (int i = ek::first_iteration("A"); i < 5; ++i) {
    ek::checkpoint(
        "A", i, [=] { stir(a), note("ran", "A" + std::to_string(i)); }, commits('A', i));
    ek::checkpoint(
        "B", i, [=] { derive(spare, b), note("ran", "B" + std::to_string(i)); }, commits('B', i));
    std::swap(b, spare);
    ek::checkpoint(
        "C", i, [=] { stir(c, b(1)), note("ran", "C" + std::to_string(i)); }, commits('C', i));
  }
  report(a), report(b), report(spare), report(c);
}

/// Only the second region commits, so the views of the first are known from runs that were skipped.
inline void quiet_neighbour() {
  const std::vector<Vector> all = {vector("level"), vector("level"), vector("level"), vector("level")};
  const Vector clock = vector("clock"), fixed = vector("fixed"), extra = vector("extra"), rare = vector("rare");
  for (int i = ek::first_iteration("quiet"); i < 11; ++i) {
    // A vector fills and grows, and an empty view comes to life: each after the region's anatomy has been learnt.
    const std::vector<Vector> active(all.begin(), all.begin() + (i < 3 ? 0 : i < 5 ? 3 : 4));
    const Vector late = i < 7 ? Vector() : i < 9 ? extra : rare;
    const auto advance = [=] { stir(late.size() != 0 ? late : active.empty() ? fixed : active.back()); };
    ek::checkpoint("quiet", i, advance, false);
    ek::checkpoint(
        "loud", i, [=] { stir(clock); }, ek::also(i < 9 ? clock : extra));
  }
  for (const Vector& view : {all[2], all[3], clock, fixed, extra, rare}) report(view);
}

/// A region that runs in some iterations only.
inline void occasional() {
  const Vector u = vector("u"), mean = vector("mean"), twin = vector(variant == "twin" ? "mean" : "other");
  if (variant != "twin") ek::transient(twin);
  for (int i = ek::first_iteration("step"); i < steps; ++i) {
    if (i % 3 == 1)
      ek::checkpoint(
          "average", i, [=] { stir(mean, u(0)); }, false);
    ek::checkpoint("step", i, [=] { stir(u); });
  }
  report(u), report(mean);
}

inline void one_after_another() {
  Vector u = vector("u"), next = vector("next");
  int rounds = 0;
  for (int i = ek::first_iteration("warm up"); i < 5; ++i) {
    ek::checkpoint(
        "warm up", i, [=, &rounds] { derive(next, u), ++rounds; }, ek::also(rounds), encore::every(8));
    std::swap(u, next);
  }
  const Vector v = vector("v");
  for (int i = ek::first_iteration("run"); i < 4; ++i)
    ek::checkpoint(
        "run", i, [=] { stir(v); }, encore::every(2));
  report(u), report(v), report(rounds);
}

inline void misused() {
  const Vector u = vector("u");
  const auto advance = [=] { stir(u); };
  int count = 0;
  if (variant == "lone also") static_cast<void>(ek::also(count));
  if (variant == "nested") ek::checkpoint("outer", 0, [=] { ek::checkpoint("inner", 0, advance); });
  if (variant == "negative") ek::checkpoint("step", -1, advance);
  if (variant == "leaves" && ek::latest_version("step") >= 0) return;
  for (int i = 0; i < 3; ++i) ek::checkpoint("step", variant == "repeated" ? 0 : i, advance);
  if (variant == "outside") encore::checkpoint();
}

inline int fence_count = 0;

// Kokkos 3.4 reports no fence to its tools, so there the linker sends Kokkos::fence() through this.
#if KOKKOS_VERSION < 30500
extern "C" void __real__ZN6Kokkos5fenceEv();
extern "C" [[gnu::used]] inline void __wrap__ZN6Kokkos5fenceEv() { ++fence_count, __real__ZN6Kokkos5fenceEv(); }
#endif

inline void fences() {
  Kokkos::Tools::Experimental::set_begin_fence_callback(
      [](const char*, std::uint32_t, std::uint64_t*) { ++fence_count; });
  const Vector u = vector("u"), work = vector("work");
  for (int i = 1; i < 9; ++i) {
    const int before = fence_count;
    ek::checkpoint(
        "step", i, [=] { u(0) += work(0); }, ek::transient(work), encore::every(4));
    if (fence_count != before) note("fenced", std::to_string(i));
  }
}

inline const bool loops_added = add("filtered", filtered) && add("phases", phases) &&
                                add("quiet_neighbour", quiet_neighbour) && add("occasional", occasional) &&
                                add("one_after_another", one_after_another) && add("misused", misused) &&
                                add("fences", fences);

}  // namespace scenarios
