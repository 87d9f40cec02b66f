// How the plate is divided among the ranks, and how each gets the cells around its block.
#pragma once

#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>
#include <encore/kokkos.hpp>

#include "plate.hpp"

namespace heat {

/// The number of blocks down and across.
inline std::array<int, 2> division(int ranks) {
  std::array<int, 2> blocks{};
  MPI_Dims_create(ranks, 2, blocks.data());
  return blocks;
}

/// A rank's place among the others. The handles are made once: after a fault, Encore hands them back.
struct Grid {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Datatype row = MPI_DATATYPE_NULL, column = MPI_DATATYPE_NULL;  // of the block, as the halo holds them
  Block block{};

  Grid(int cells, int ranks, int epoch) {
    if (epoch == 0) {
      const int periodic[2] = {0, 0};
      MPI_Cart_create(MPI_COMM_WORLD, 2, division(ranks).data(), periodic, 0, &comm);
      block = own_block(cells);
      row = line_of(block.columns);
      column = line_of(block.rows);
      encore::keep("grid", comm);
      encore::keep("row", row);
      encore::keep("column", column);
    } else {
      encore::recall("grid", comm);
      encore::recall("row", row);
      encore::recall("column", column);
      block = own_block(cells);
    }
  }

  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;

  ~Grid() {
    MPI_Type_free(&row);
    MPI_Type_free(&column);
    MPI_Comm_free(&comm);
  }

 private:
  Block own_block(int cells) const {
    int blocks[2], periodic[2], place[2];
    MPI_Cart_get(comm, 2, blocks, periodic, place);
    const auto start = [&](int axis, int ahead) { return cells * (place[axis] + ahead) / blocks[axis]; };
    return {cells, start(0, 0), start(1, 0), start(0, 1) - start(0, 0), start(1, 1) - start(1, 0)};
  }

  static MPI_Datatype line_of(int cells) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(cells, MPI_DOUBLE, &type);
    MPI_Type_commit(&type);
    return type;
  }
};

constexpr int top = 0, bottom = 1, left = 2, right = 3;
using Edges = Kokkos::View<double**, Kokkos::LayoutRight>;  // by side, and then along it

inline void read_edges(const Block& block, const Field& field, const Edges& edges) {
  Kokkos::parallel_for(
      "read rows", block.columns, KOKKOS_LAMBDA(int j) {
        edges(top, j) = field(1, j + 1);
        edges(bottom, j) = field(block.rows, j + 1);
      });
  Kokkos::parallel_for(
      "read columns", block.rows, KOKKOS_LAMBDA(int i) {
        edges(left, i) = field(i + 1, 1);
        edges(right, i) = field(i + 1, block.columns);
      });
}

inline void write_halo(const Block& block, const Field& field, const Edges& edges) {
  Kokkos::parallel_for(
      "write rows", block.columns, KOKKOS_LAMBDA(int j) {
        field(0, j + 1) = edges(top, j);
        field(block.rows + 1, j + 1) = edges(bottom, j);
      });
  Kokkos::parallel_for(
      "write columns", block.rows, KOKKOS_LAMBDA(int i) {
        field(i + 1, 0) = edges(left, i);
        field(i + 1, block.columns + 1) = edges(right, i);
      });
}

/// The four edges of a block travel through host mirrors, because MPI cannot reach a device's memory. Where the
/// views are in host memory anyway, a mirror is its view and the copies do nothing.
class Halo {
 public:
  explicit Halo(const Grid& grid)
      : grid_(grid),
        outgoing_("outgoing", 4, std::max(grid.block.rows, grid.block.columns)),
        incoming_("incoming", 4, outgoing_.extent(1)),
        outgoing_host_(Kokkos::create_mirror_view(outgoing_)),
        incoming_host_(Kokkos::create_mirror_view(incoming_)) {
    Kokkos::deep_copy(incoming_host_, ambient);  // it stays so on a side with no neighbour
    encore::kokkos::transient(outgoing_);
    encore::kokkos::transient(incoming_);
    encore::kokkos::transient(outgoing_host_);
    encore::kokkos::transient(incoming_host_);
  }

  void exchange(const Field& field) const {
    read_edges(grid_.block, field, outgoing_);
    Kokkos::deep_copy(outgoing_host_, outgoing_);
    shift(0, -1, grid_.row, top, bottom);
    shift(0, +1, grid_.row, bottom, top);
    shift(1, -1, grid_.column, left, right);
    shift(1, +1, grid_.column, right, left);
    Kokkos::deep_copy(incoming_, incoming_host_);
    write_halo(grid_.block, field, incoming_);
  }

 private:
  void shift(int axis, int direction, MPI_Datatype line, int from, int to) const {
    int source = 0, destination = 0;
    MPI_Cart_shift(grid_.comm, axis, direction, &source, &destination);
    MPI_Sendrecv(&outgoing_host_(from, 0), 1, line, destination, from, &incoming_host_(to, 0), 1, line, source, from,
                 grid_.comm, MPI_STATUS_IGNORE);
  }

  const Grid& grid_;
  Edges outgoing_, incoming_;
  decltype(Kokkos::create_mirror_view(Edges())) outgoing_host_, incoming_host_;
};

}  // namespace heat
