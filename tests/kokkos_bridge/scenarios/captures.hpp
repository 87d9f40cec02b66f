// What a region finds in its lambda, and where it puts it back.
#pragma once

#include <array>
#include <functional>
#include <utility>

#include "stage.hpp"

namespace scenarios {

inline void manual() {
  Kokkos::View<double**, Kokkos::HostSpace> u("u", 4, 3), next("next", 4, 3);
  for (int i = ek::first_iteration("step"); i < steps; ++i) {
    ek::checkpoint(
        "step", i,
        [=] {
          u(0, 0) += rank + 1;
          const auto halo = static_cast<double>(tick(static_cast<Number>(u(3, 2) * 1e6)) % 1000);
          Kokkos::parallel_for(OnHost(0, 12), [=](int k) { next(k / 3, k % 3) = (u(k % 4, k / 4) + halo + k) / 3; });
          Kokkos::deep_copy(u, next);
        },
        encore::every(3));
  }
  for (int k = 0; k < 12; ++k) report(static_cast<Number>(u(k / 3, k % 3) * 1e12));
  note_saved();
}

inline void nested() {
  struct Species {
    char tag;
    std::string name;
    Vector density;
    std::vector<Vector> moments;
  };
  const std::vector<Species> all = {{'a', "short", vector("a"), {vector("a0"), vector("a1")}},
                                    {'b', std::string(99, 'x'), vector("b"), {}}};
  const std::array<Vector, 2> pair = {vector("p0"), Vector()};
  const std::vector<double> numbers(1000, 0.0);
  const auto inner = [view = vector("inner")] { return view; };
  const auto each_view = [=](const auto& visit) {
    for (const Vector& view :
         {all[0].density, all[0].moments[0], all[0].moments[1], all[1].density, pair[0], inner()}) {
      visit(view, numbers.size());
    }
  };
  for (int i = ek::first_iteration("step"); i < 4; ++i) {
    ek::checkpoint(
        "step", i, [=] { each_view(stir); }, encore::every(2));
  }
  each_view([](const Vector& view, Number) { report(view); });
  note_saved();
}

inline void copies() {
  const Vector whole = vector("whole"), part = Kokkos::subview(whole, std::pair(2, 5));
  const Vector::const_type constant = whole;
  for (int i = ek::first_iteration("step"); i < 3; ++i) {
    ek::checkpoint("step", i, [=, copy = whole] { stir(whole), stir(copy, constant(7)), stir(part); });
  }
  report(whole);
  note_saved();
}

/// Three views take turns. The variant is the label of all, or "distinct".
inline void rotation() {
  const auto label = [](const char* own) { return variant == "distinct" ? own : variant; };
  Vector older = vector(label("older")), old = vector(label("old")), now = vector(label("now"));
  for (int i = ek::first_iteration("step"); i < steps; ++i) {
    ek::checkpoint(
        "step", i, [=] { derive(now, old), stir(now, older(3)); }, encore::every(2));
    std::swap(older, old);
    std::swap(old, now);
  }
  report(older), report(old), report(now);
}

inline void swapped_in_the_region() {
  Vector u = vector("u"), next = vector("next");
  for (int i = ek::first_iteration("step"); i < steps; ++i) {
    const auto advance = [&] { derive(next, u), std::swap(u, next); };
    ek::checkpoint("step", i, advance, ek::also(u), ek::transient(next), encore::every(2));
  }
  report(u);
  note_saved();
}

/// The views outlive a recovery, in whatever roles they then have.
inline void outliving() {
  static std::array<Vector, 3> views;
  if (views[0].size() == 0) {
    views = {vector("a"), vector("b"), vector("c")};
    Kokkos::push_finalize_hook([] { views = {}; });
  }
  for (int i = ek::first_iteration("step"); i < steps; ++i) {
    ek::checkpoint(
        "step", i, [all = views] { MPI_Barrier(MPI_COMM_WORLD), stir(all[0], all[1](0)); }, encore::every(3));
    std::rotate(views.begin(), views.begin() + 1, views.end());
  }
  for (const Vector& view : views) report(view);
}

inline void ping_pong() {
  Vector u = vector("u"), next = vector("next");
  if (variant == "for good") ek::transient(next);
  for (int i = ek::first_iteration("step"); i < steps; ++i) {
    const auto advance = [=] { derive(next, u); };
    if (variant == "for good") {
      ek::checkpoint("step", i, advance, encore::every(3));
    } else {
      ek::checkpoint("step", i, advance, ek::transient(u), encore::every(3));
    }
    std::swap(u, next);
  }
  report(u);
  note_saved();
}

inline void scratch() {
  const Vector u = vector("u"), work = vector("work");
  ek::transient(work);
  for (int i = ek::first_iteration("step"); i < 3; ++i)
    ek::checkpoint("step", i, [=] { derive(work, u), derive(u, work); });
  report(u);
  note_saved();
}

/// In a later life the view has another label or size, or the lambda holds other views.
inline void changed() {
  const bool is_later = ek::latest_version("step") >= 0;
  const Vector u = vector(is_later && (variant == "label" || variant == "alias") ? "renamed" : "u",
                          is_later && variant == "size" ? 9 : 8);
  if (variant == "alias") ek::alias("u", "renamed");
  const Vector part = Kokkos::subview(u, std::pair(is_later && variant == "subview" ? 2 : 1, 4));
  const Vector other = is_later && variant == "fewer" ? Vector() : vector("other");
  for (int i = ek::first_iteration("step"); i < 4; ++i) {
    ek::checkpoint("step", i, [=] { stir(u, part(0) + other.size()); });
  }
  report(u);
}

inline void mirrored() {
  const Vector u = vector("u"), mirror = vector("mirror");
  ek::alias(u, mirror);
  for (int i = ek::first_iteration("step"); i < 4; ++i) {
    ek::checkpoint("step", i, [=] {
      stir(u, mirror(1));
      if (i % 2 == 1) Kokkos::deep_copy(mirror, u);
    });
  }
  report(u), report(mirror);
  note_saved();
}

inline void constant() {
#if KOKKOS_VERSION >= 30700 && KOKKOS_VERSION < 40699
  const Kokkos::View<const Number*, Kokkos::HostSpace, ek::TransientIfConst> table = vector("table");
  note("hooks", "yes");
#else
  const Vector::const_type table = vector("table");
  note("hooks", "no");
#endif
  const Vector u = vector("u"), written_outside = vector("plain");
  const Vector::const_type plain = written_outside;
  for (int i = ek::first_iteration("step"); i < 4; ++i) {
    ek::checkpoint("step", i, [=] { stir(u, table(i) + plain(0)); });
    written_outside(0) += u(1);
  }
  report(u);
  note_saved();
}

inline void unseen() {
  struct Solver {
    Vector u = vector("u");
    void step() {
      ek::checkpoint("step", 0, [this] { stir(u); });
    }
  } solver;
  const std::map<int, Vector> map = {{1, solver.u}};
  const Kokkos::View<Number** [1], Kokkos::HostSpace> other("other", 1, 1);
  const Kokkos::View<Number* [1], Kokkos::HostSpace> empty;
  if (variant == "this") solver.step();
  if (variant == "reference") ek::checkpoint("step", 0, [&] { stir(solver.u); });
  if (variant == "empty") ek::checkpoint("step", 0, [=] { report(empty.size()); });
  if (variant == "map") ek::checkpoint("step", 0, [=] { stir(map.at(1), other(0, 0, 0)); });
  if (variant == "function") ek::checkpoint("step", 0, std::function<void()>([=] { stir(solver.u); }));
  if (variant == "strings") {
    const Kokkos::View<std::string*, Kokkos::HostSpace> names("names", 2);
    ek::checkpoint("step", 0, [=] { names(0) = "x"; });
  }
}

inline void forgetful() {
  const Vector u = vector("u"), later = vector("later"), forgotten = vector("forgotten"), work = vector("work");
  Vector bound = vector("bound");
  ek::protect("bound", bound);
  ek::transient(work);
  if (variant == "none") ek::transient(forgotten);
  for (int i = ek::first_iteration("step"); i < 4; ++i) {
    ek::checkpoint("step", i, [=] { stir(u); });
    ek::checkpoint("later", i, [=] { stir(later); });
  }
  report(u), report(later);
}

inline const bool captures_added = add("manual", manual) && add("nested", nested) && add("copies", copies) &&
                                   add("rotation", rotation) && add("swapped_in_the_region", swapped_in_the_region) &&
                                   add("outliving", outliving) && add("ping_pong", ping_pong) &&
                                   add("scratch", scratch) && add("changed", changed) && add("mirrored", mirrored) &&
                                   add("constant", constant) && add("unseen", unseen) && add("forgetful", forgetful);

}  // namespace scenarios
