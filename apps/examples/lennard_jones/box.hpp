// The periodic box, one rank's brick of it, and the crystal that fills it at the start.
#pragma once

#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <array>
#include <cmath>
#include <cstdint>

#include "../common/checksum.hpp"
#include "atoms.hpp"

namespace md {

constexpr double cell_width = 1.6795961913825073;  // four atoms to a cell make a density of 0.8442
constexpr double first_temperature = 3;            // enough to melt the crystal

/// The number of bricks along each axis, the largest first.
inline std::array<int, 3> division(int ranks) {
  std::array<int, 3> bricks{};
  MPI_Dims_create(ranks, 3, bricks.data());
  return bricks;
}

/// Ghosts come only from the next brick, so no brick may be thinner than the reach.
inline int fewest_cells(int ranks) { return int(std::ceil(division(ranks)[0] * reach / cell_width)); }

/// All of this follows from the rank's number, so no checkpoint needs it.
struct Brick {
  int cells;  // along each edge of the box
  std::array<int, 3> bricks, place;
  Vector low{}, high{};

  Brick(int box_cells, int rank, int ranks)
      : cells(box_cells),
        bricks(division(ranks)),
        place{rank / bricks[2] / bricks[1], rank / bricks[2] % bricks[1], rank % bricks[2]} {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = box_width() * place[axis] / bricks[axis];
      high[axis] = box_width() * (place[axis] + 1) / bricks[axis];
    }
  }

  double box_width() const { return cells * cell_width; }

  /// The rank of the next brick in a `direction` of -1 or +1.
  int neighbour(int axis, int direction) const {
    std::array<int, 3> there = place;
    there[axis] = (there[axis] + direction + bricks[axis]) % bricks[axis];
    return (there[0] * bricks[1] + there[1]) * bricks[2] + there[2];
  }

  bool at_edge(int axis, int direction) const { return place[axis] == (direction < 0 ? 0 : bricks[axis] - 1); }
};

/// Atoms 2n and 2n + 1 start in opposite directions, so that the box as a whole is at rest.
inline Vector first_velocity(int id) {
  Vector velocity{};
  for (int axis = 0; axis < 3; ++axis) {
    const double uniform = double(example::scramble(std::uint64_t(id / 2) * 3 + axis + 1) >> 11) * 0x1p-53;
    velocity[axis] = (2 * uniform - 1) * std::sqrt(3 * first_temperature);
  }
  return velocity * (id % 2 == 0 ? 1 : -1);
}

/// Gives the rank whole cells of a face-centred cubic lattice. Some may jut out of its brick, until atoms migrate.
inline void crystallize(const Brick& brick, Atoms& atoms) {
  constexpr Vector sites[4] = {{{.25, .25, .25}}, {{.75, .75, .25}}, {{.75, .25, .75}}, {{.25, .75, .75}}};
  int first[3], count[3];
  for (int axis = 0; axis < 3; ++axis) {
    first[axis] = brick.cells * brick.place[axis] / brick.bricks[axis];
    count[axis] = brick.cells * (brick.place[axis] + 1) / brick.bricks[axis] - first[axis];
  }
  atoms.owned = 4 * count[0] * count[1] * count[2];
  make_room(atoms.id, atoms.owned);
  make_room(atoms.position, atoms.owned);
  make_room(atoms.velocity, atoms.owned);

  const auto id = Kokkos::create_mirror_view(atoms.id);
  const auto position = Kokkos::create_mirror_view(atoms.position);
  const auto velocity = Kokkos::create_mirror_view(atoms.velocity);
  for (int i = 0; i < atoms.owned; ++i) {
    const int x = first[0] + i / 4 / count[2] / count[1];
    const int y = first[1] + i / 4 / count[2] % count[1];
    const int z = first[2] + i / 4 % count[2];
    id(i) = 4 * ((x * brick.cells + y) * brick.cells + z) + i % 4;
    position(i) = (Vector{{double(x), double(y), double(z)}} + sites[i % 4]) * cell_width;
    velocity(i) = first_velocity(id(i));
  }
  Kokkos::deep_copy(atoms.id, id);
  Kokkos::deep_copy(atoms.position, position);
  Kokkos::deep_copy(atoms.velocity, velocity);
}

}  // namespace md
