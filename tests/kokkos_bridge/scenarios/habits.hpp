// Programs as people write them at first, each of which must either recover or be refused.
#pragma once

#include <array>
#include <cmath>
#include <random>
#include <utility>
#include <variant>

#include "stage.hpp"

namespace scenarios {

/// The variant is one way to write a stencil on a swapped pair.
inline void stencils() {
  Vector u = vector("u"), next = vector("next");
  for (int i = ek::first_iteration("first"); i < 6; ++i) {
    if (variant == "swap first" && i > 0) std::swap(u, next);
    const auto advance = [=] { derive(next, u); };
    if (variant == "halo" || variant == "late halo") {
      const auto halo = [=] { stir(u); };
      ek::checkpoint("first", i, halo, variant == "halo" || i >= 2);
      ek::checkpoint("stencil", i, advance, variant == "halo");
    } else {
      ek::checkpoint(variant == "phases" && i >= 3 ? "later" : "first", i, advance);
    }
    if (variant != "swap first") std::swap(u, next);
  }
  if (variant == "aliased loops") ek::alias(u, next);
  for (int i = ek::first_iteration("second"); i < 4 && variant.find("loops") != std::string::npos; ++i) {
    ek::checkpoint("second", i, [=] { derive(next, u); });
    std::swap(u, next);
  }
  report(u), report(next);
}

/// A step changes a few cells of many. The variant names the half that is called transient.
inline void hot_spot() {
  Vector u("u", 4096), next("next", 4096);
  u(2048) = 1;
  for (int i = ek::first_iteration("step"); i < 5; ++i) {
    const auto spread = [](const Vector& to, const Vector& from) {
      tick(0);
      for (int k = 1; k < 4095; ++k) to(k) = from(k - 1) + 3 * from(k) + from(k + 1);
    };
    if (variant == "next by reference") {
      const auto advance = [&] { spread(next, u); };
      ek::checkpoint("step", i, advance, ek::also(u), ek::transient(next));
    } else {
      const auto advance = [=] { spread(next, u); };
      ek::checkpoint("step", i, advance, ek::transient(variant == "u" ? u : next));
    }
    std::swap(u, next);
  }
  report(u);
  note_saved();
}

inline void objects() {
  struct State {
    Vector u = vector("u"), next = vector("next");
    Number constant = 5, time = 0;
    std::vector<Number> history = {1};
  } state;
  for (int i = ek::first_iteration("step"); i < 4; ++i) {
    const auto advance = [&] {
      derive(state.next, state.u), stir(state.next, state.constant), std::swap(state.u, state.next);
      if (variant == "scalar") ++state.time;
      if (variant == "item") ++state.history[0];
      if (variant == "growth") state.history.push_back(i);
    };
    ek::checkpoint("step", i, advance, ek::also(state));
  }
  report(state.u);
}

/// Both loops' starts are asked for first. The variant says what else is special.
inline void two_loops() {
  const Vector u = vector("u");
  std::mt19937 random(1);
  Number total = 0;
  encore::protect("total", total);
  double limit = HUGE_VAL;  // which a stream writes, and cannot read
  const auto save = [&](std::ostream& out) { out << limit << ' ' << total; };
  if (variant == "stream") encore::protect("text", save, [&](std::istream& in) { in >> limit >> total; });
  if (variant == "restored setup") encore::restore();
  if (variant.find("setup") != std::string::npos) encore::checkpoint();
  const int warm = ek::first_iteration(variant == "unnamed" ? "one" : "warm"), run = ek::first_iteration("run");
  if (variant == "late setup") encore::checkpoint();
  for (int i = warm; i < 3; ++i) {
    const auto advance = [=, &random, &total] { stir(u, total += random()); };
    ek::checkpoint("warm", i, advance, ek::also(random));
  }
  double scale = variant == "derived" ? 1.0 / static_cast<double>(3 + u(0) % 1000003) : 0.1;
  if (variant == "zero" && run > 0) scale = 0;  // as from a view that is gone, and so was not restored
  Number late = 0;
  for (int i = run; i < 3; ++i) {
    ek::checkpoint("run", i, [=] { stir(u, static_cast<Number>(scale * 1e9)); });
    if (variant == "late protect") encore::protect("late", late);
  }
  report(u), report(total), report(random());
}

inline void unmanaged() {
  const Vector u = vector("u"), other = vector("other");
  std::array<Number, 4> memory = {};
  const Vector raw(variant == "inside" ? u.data() : memory.data(), 4);
  const Kokkos::View<Number*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged> uncounted =
      variant == "uncounted" ? other : u;
  const struct {
    long one;
    const Number* address;
    long count;
  } look_alike = {1, memory.data() + 1, 3};
  static struct {  // static, for padding of zeroes
    std::variant<std::string, int> second = 7;
    const void* address = &rank;
    long count = 3;
  } indexed;
  const std::vector<decltype(indexed)> many(2);
  if (variant == "transient") ek::transient(raw);
  for (int i = ek::first_iteration("step"); i < 3; ++i) {
    const auto advance = [=, copy = indexed] {
      stir(u, raw(0) + uncounted(0) + look_alike.count + copy.count + many[1].count);
    };
    if (variant == "also" || variant == "uncounted") {
      ek::checkpoint("step", i, advance, ek::also(raw));
    } else {
      ek::checkpoint("step", i, advance);
    }
  }
  report(u);
}

/// A view changes in its loop, or in a later life though it keeps its bytes.
inline void reshaped() {
  const bool is_later = ek::latest_version("step") >= 0;
  Vector u = vector("u");
  const int rows = is_later && variant == "rows" ? 4 : 8;
  Kokkos::View<double**, Kokkos::HostSpace> grid("grid", rows, 32 / rows);
  const Kokkos::View<int***, Kokkos::HostSpace> ints("ints", 1, 1, is_later && variant == "ints" ? 4 : 3);
  for (int i = ek::first_iteration("step"); i < 4; ++i) {
    if (variant == "resized" && i == 2) Kokkos::resize(u, 9);
    if (variant == "turned" && i == 2) Kokkos::resize(grid, 4, 8);
    ek::checkpoint("step", i, [=] { stir(u, grid.size() + ints.size()); });
  }
}

/// The views of the second loop are from outside the resilient loop. The variant says whether it writes them.
inline void from_outside() {
  static Vector kept;
  if (kept.size() == 0) {
    kept = vector("kept");
    Kokkos::push_finalize_hook([] { kept = {}; });
  }
  const Vector u = vector("u");
  for (int i = ek::first_iteration("first"); i < 2; ++i) ek::checkpoint("first", i, [=] { stir(u); });
  for (int i = ek::first_iteration("second"); i < 3; ++i) {
    const auto advance = [=, view = kept] { stir(variant == "written" ? view : u, view(1)); };
    ek::checkpoint("second", i, advance, i == 2);
  }
  report(u), report(kept);
}

inline const bool habits_added = add("stencils", stencils) && add("hot_spot", hot_spot) && add("objects", objects) &&
                                 add("two_loops", two_loops) && add("unmanaged", unmanaged) &&
                                 add("reshaped", reshaped) && add("from_outside", from_outside);

}  // namespace scenarios
