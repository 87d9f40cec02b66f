// What capture cannot see: also() and protect().
#pragma once

#include <array>
#include <map>
#include <vector>

#include "stage.hpp"

namespace scenarios {

inline void additions() {
  struct Solver {
    Vector member = vector("member");
    std::map<int, Vector> blocks = {{1, vector("block")}, {2, vector("block")}};
    std::array<Number, 6> memory = {};
    Vector unmanaged{memory.data(), memory.size()};
    std::vector<Number> history;
    Number total = 0;

    void step(int i) {
      const auto advance = [this] {
        stir(member, total), stir(blocks[2], member(0)), stir(unmanaged, history.size());
        history.push_back(total += unmanaged(1));
      };
      ek::checkpoint("step", i, advance, ek::also(member), ek::also(blocks), ek::also(unmanaged), ek::also(history),
                     ek::also(total), encore::every(2));
    }
  } solver;
  for (int i = ek::first_iteration("step"); i < 5; ++i) solver.step(i);
  report(solver.member), report(solver.blocks[2]), report(solver.unmanaged), report(solver.total);
  for (const Number entry : solver.history) report(entry);
}

/// Unlabelled members that grow, shrink, vanish and change places in mid-step.
struct Particles {
  Vector position = vector("", 2), velocity = vector("", 3), arrivals;

  void protect() {
    ek::protect("position", position);
    ek::protect("velocity", velocity);
    ek::protect("arrivals", arrivals);
  }

  void step(int i) {
    stir(position, arrivals.size() != 0 ? arrivals(0) : 0);
    Kokkos::resize(position, i == 4 ? 2 : position.size() + i);
    std::swap(position, velocity);
    arrivals = i % 3 == 1 ? vector("", i) : Vector();
    stir(velocity, position(1));
  }

  void report_all() const { report(position), report(velocity), report(arrivals), report(position.size()); }
};

inline void growing() {
  Particles particles;
  particles.protect();
  if (variant == "without regions") {
    int step = 0;
    encore::protect("step", step);
    encore::restore();
    while (step < steps) {
      particles.step(step++);
      encore::checkpoint();
    }
  } else if (variant == "also captured") {
    const Vector sum = vector("sum");
    for (int i = ek::first_iteration("step"); i < steps; ++i) {
      ek::checkpoint(
          "step", i, [&] { particles.step(i); }, false);
      ek::checkpoint("sum", i, [=] { stir(sum, particles.arrivals.size() + particles.position(0)); });
    }
    report(sum);
  } else {
    for (int i = ek::first_iteration("step"); i < steps; ++i) ek::checkpoint("step", i, [&] { particles.step(i); });
  }
  particles.report_all();
}

/// One commit holds captured views, a bound view that is also captured, a plain region and a communicator.
inline void mixed() {
  const Vector u = vector("u");
  Vector bound = vector("bound");
  Number total = 0;
  MPI_Comm reversed = MPI_COMM_NULL;
  ek::protect("bound", bound);
  encore::protect("total", total);
  if (ek::latest_version("step") < 0) {
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    encore::keep("reversed", reversed);
  } else {
    encore::recall("reversed", reversed);
  }
  for (int i = ek::first_iteration("step"); i < 4; ++i) {
    ek::checkpoint("step", i, [=, &total] {
      stir(u, total), stir(bound, u(0));
      MPI_Bcast(&(total += bound(0)), 1, MPI_UINT64_T, 0, reversed);
    });
  }
  report(u), report(bound), report(total);
  note_saved();
}

inline void misbound() {
  const bool is_later = ek::latest_version("step") >= 0;
  const Vector u = vector("u");
  Vector first = vector("first"), twin = first;
  std::array<Number, 4> memory = {};
  Vector borrowed(memory.data(), is_later ? 4 : 3);
  Kokkos::View<float*, Kokkos::HostSpace> narrow("narrow", 16);
  if (variant == "type" && is_later) {
    ek::protect("first", narrow);
  } else if (variant != "forgotten" || !is_later) {
    ek::protect("first", first);
  }
  if (variant == "twins") ek::protect("twin", twin);
  if (variant == "unmanaged") ek::protect("borrowed", borrowed);
  for (int i = ek::first_iteration("step"); i < 3; ++i) ek::checkpoint("step", i, [=] { stir(u); });
}

inline const bool bindings_added =
    add("additions", additions) && add("growing", growing) && add("mixed", mixed) && add("misbound", misbound);

}  // namespace scenarios
