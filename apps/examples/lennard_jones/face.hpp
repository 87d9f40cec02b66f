// One of a brick's six faces, and the atoms that cross it: for good, or as ghosts.
#pragma once

#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <encore/kokkos.hpp>
#include <string>

#include "atoms.hpp"
#include "box.hpp"

namespace md {

template <typename T>
Kokkos::View<T*> slice(const Kokkos::View<T*>& view, int first, int count) {
  return Kokkos::subview(view, Kokkos::make_pair(first, first + count));
}

template <typename T>
Kokkos::View<T*> gather(const Kokkos::View<T*>& view, const Numbers& indices) {
  Kokkos::View<T*> gathered("gathered", indices.size());
  Kokkos::parallel_for(
      "gather", indices.size(), KOKKOS_LAMBDA(int i) { gathered(i) = view(indices(i)); });
  return gathered;
}

inline void translate(const Vectors& position, int axis, double distance) {
  Kokkos::parallel_for(
      "translate", position.size(), KOKKOS_LAMBDA(int i) { position(i)[axis] += distance; });
}

struct Partition {
  Numbers beyond, others;
};

/// Sorts the indices of the first `count` atoms by their side of a plane. Unlike an atomic counter, a scan gives the
/// same order in every run.
inline Partition partition(const Vectors& position, int count, int axis, int direction, double plane) {
  const Numbers order("order", count);
  int beyond = 0;
  Kokkos::parallel_scan(
      "partition", count,
      KOKKOS_LAMBDA(int i, int& before, bool last_pass) {
        const bool is_beyond = (position(i)[axis] < plane) == (direction < 0);
        if (last_pass) order(is_beyond ? before : count - 1 - (i - before)) = i;
        before += is_beyond;
      },
      beyond);
  return {slice(order, 0, beyond), slice(order, beyond, count - beyond)};
}

/// All ranks use the same face at once, so what leaves through this one arrives through the opposite one.
class Face {
 public:
  Face(const Brick& brick, int axis, int direction)
      : axis_(axis),
        direction_(direction),
        plane_(direction < 0 ? brick.low[axis] : brick.high[axis]),
        wrap_(brick.at_edge(axis, -direction) ? -direction * brick.box_width() : 0),
        destination_(brick.neighbour(axis, direction)),
        source_(brick.neighbour(axis, -direction)) {}

  /// The ghosts were chosen from positions that are gone, so a checkpoint between two choices must hold the lists.
  void protect() {
    const std::string name = std::string("face ") + (direction_ < 0 ? '-' : '+') + "xyz"[axis_];
    encore::protect(name + " counts", ghosts_);
    encore::kokkos::protect(name + " list", sent_);
  }

  /// Hands over the atoms that have left the brick, and returns their number. There must be no ghosts.
  int migrate(Atoms& atoms) const {
    const Partition parts = partition(atoms.position, atoms.owned, axis_, direction_, plane_);
    const int leaving = int(parts.beyond.size()), staying = int(parts.others.size());
    const int arriving = trade_count(leaving);
    hand_over(atoms.id, parts, arriving);
    hand_over(atoms.position, parts, arriving);
    hand_over(atoms.velocity, parts, arriving);
    translate(slice(atoms.position, staying, arriving), axis_, wrap_);
    atoms.owned = staying + arriving;
    return leaving;
  }

  /// Trades the atoms within reach of the face, among the first `candidates`, and appends those that arrive.
  void choose_ghosts(Atoms& atoms, int candidates) {
    const Numbers chosen = partition(atoms.position, candidates, axis_, direction_, plane_ - direction_ * reach).beyond;
    ghosts_ = {int(chosen.size()), trade_count(int(chosen.size())), atoms.owned + atoms.ghosts};
    atoms.ghosts += ghosts_.received;
    make_room(sent_, ghosts_.sent);
    make_room(atoms.id, atoms.owned + atoms.ghosts);
    make_room(atoms.position, atoms.owned + atoms.ghosts);
    Kokkos::deep_copy(slice(sent_, 0, ghosts_.sent), chosen);
    trade(gather(atoms.id, chosen), slice(atoms.id, ghosts_.first, ghosts_.received));
    move_ghosts(atoms);
  }

  /// Brings the same ghosts' positions up to date.
  void move_ghosts(const Atoms& atoms) const {
    const Vectors received = slice(atoms.position, ghosts_.first, ghosts_.received);
    trade(gather(atoms.position, slice(sent_, 0, ghosts_.sent)), received);
    translate(received, axis_, wrap_);
  }

  std::size_t room() const { return sent_.size(); }

 private:
  template <typename T>
  void hand_over(Kokkos::View<T*>& values, const Partition& parts, int arriving) const {
    const Kokkos::View<T*> leaving = gather(values, parts.beyond), staying = gather(values, parts.others);
    make_room(values, staying.size() + arriving);
    Kokkos::deep_copy(slice(values, 0, staying.size()), staying);
    trade(leaving, slice(values, staying.size(), arriving));
  }

  /// MPI cannot reach a device's memory. Where the views are in host memory anyway, a mirror is its view.
  template <typename T>
  void trade(const Kokkos::View<T*>& outgoing, const Kokkos::View<T*>& incoming) const {
    const auto from = Kokkos::create_mirror_view(outgoing), to = Kokkos::create_mirror_view(incoming);
    Kokkos::deep_copy(from, outgoing);
    trade_bytes(from.data(), from.size() * sizeof(T), to.data(), to.size() * sizeof(T));
    Kokkos::deep_copy(incoming, to);
  }

  int trade_count(int outgoing) const {
    int incoming = 0;
    trade_bytes(&outgoing, sizeof outgoing, &incoming, sizeof incoming);
    return incoming;
  }

  void trade_bytes(const void* from, int sent, void* to, int received) const {
    MPI_Sendrecv(from, sent, MPI_BYTE, destination_, 0, to, received, MPI_BYTE, source_, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
  }

  int axis_, direction_;
  double plane_;
  double wrap_;  // added to what arrives from the far end of the box
  int destination_, source_;

  Numbers sent_;  // the indices of the atoms that are ghosts next door
  struct {
    int sent, received, first;
  } ghosts_{};
};

}  // namespace md
