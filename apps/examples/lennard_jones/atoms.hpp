// A rank's atoms, in views that have no label and grow whenever they must.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <encore/kokkos.hpp>

namespace md {

// In the usual reduced units: an atom's mass, its diameter and the depth of the potential are all 1.
constexpr double cutoff = 2.5;
constexpr double reach = cutoff + 0.4;  // of the neighbour lists, which therefore last for some steps
constexpr double time_step = 0.005;

struct Vector {
  double part[3];

  KOKKOS_FUNCTION double& operator[](int axis) { return part[axis]; }
  KOKKOS_FUNCTION double operator[](int axis) const { return part[axis]; }
  KOKKOS_FUNCTION Vector operator+(const Vector& b) const { return {{part[0] + b[0], part[1] + b[1], part[2] + b[2]}}; }
  KOKKOS_FUNCTION Vector operator-(const Vector& b) const { return {{part[0] - b[0], part[1] - b[1], part[2] - b[2]}}; }
  KOKKOS_FUNCTION Vector operator*(double factor) const {
    return {{part[0] * factor, part[1] * factor, part[2] * factor}};
  }
  KOKKOS_FUNCTION double squared() const { return part[0] * part[0] + part[1] * part[1] + part[2] * part[2]; }
};

using Vectors = Kokkos::View<Vector*>;
using Numbers = Kokkos::View<int*>;

/// Keeps the contents. The allocation is a new one, which is why checkpoints follow the variable and not the memory.
template <typename T>
void make_room(Kokkos::View<T*>& view, std::size_t needed) {
  if (view.extent(0) < needed) Kokkos::resize(view, needed + needed / 64);
}

struct Atoms {
  int owned = 0;
  int ghosts = 0;  // copies of atoms nearby; they follow the owned ones in `id` and `position`
  Numbers id;      // an atom's number in the whole box
  Vectors position, velocity, force;

  void protect() {
    encore::protect("owned", owned);
    encore::protect("ghosts", ghosts);
    encore::kokkos::protect("id", id);
    encore::kokkos::protect("position", position);
    encore::kokkos::protect("velocity", velocity);
    encore::kokkos::protect("force", force);
  }

  std::size_t room() const { return id.size() + position.size() + velocity.size() + force.size(); }
};

}  // namespace md
