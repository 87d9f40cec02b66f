// The collectives that move data without combining it.
#include <bit>

#include "mpi/coll/plans.hpp"
#include "mpi/coll/tuning.hpp"
#include "mpi/objects/constants.hpp"

namespace encore::mpi {
namespace {

// Both sides of a block know when it is empty. Leaving it out keeps sparse exchanges from opening every ring.
void send_unless_empty(Steps& steps, int rank, const Buffer& block) {
  if (block.bytes() > 0) steps.send(rank, block);
}

void receive_unless_empty(Steps& steps, int rank, const Buffer& block) {
  if (block.bytes() > 0) steps.receive(rank, block);
}

/// Calls `visit(rank)` for the other ranks, starting after this one so that no rank is everyone's first.
template <typename Visit>
void for_each_other(const Steps& steps, Visit visit) {
  for (int distance = 1; distance < steps.size(); ++distance) visit((steps.rank() + distance) % steps.size());
}

}  // namespace

void plan(Steps& steps, const Barrier& /*call*/) {
  const int size = steps.size();
  for (int distance = 1; distance < size; distance *= 2) {
    steps.send((steps.rank() + distance) % size, byte_buffer(nullptr, 0));
    steps.receive((steps.rank() + size - distance) % size, byte_buffer(nullptr, 0));
    steps.fence();
  }
}

void plan(Steps& steps, const Broadcast& call) {
  const int size = steps.size();
  if (size <= tuning::flat_ranks) {
    if (steps.rank() != call.root) return steps.receive(call.root, call.data);
    return for_each_other(steps, [&](int rank) { steps.send(rank, call.data); });
  }
  const int place = (steps.rank() + size - call.root) % size;
  const int width = place == 0 ? static_cast<int>(std::bit_ceil(static_cast<unsigned>(size))) : place & -place;
  if (place != 0) {
    steps.receive((place - width + call.root) % size, call.data);
    steps.fence();
  }
  for (int step = width / 2; step > 0; step /= 2) {
    if (place + step < size) steps.send((place + step + call.root) % size, call.data);
  }
}

void plan(Steps& steps, const Gather& call) {
  if (steps.rank() != call.root) return send_unless_empty(steps, call.root, *call.mine);
  for_each_other(steps, [&](int rank) { receive_unless_empty(steps, rank, call.all[rank]); });
  if (call.mine) steps.copy(*call.mine, call.all[call.root]);
}

void plan(Steps& steps, const Scatter& call) {
  if (steps.rank() != call.root) return receive_unless_empty(steps, call.root, *call.mine);
  for_each_other(steps, [&](int rank) { send_unless_empty(steps, rank, call.all[rank]); });
  if (call.mine) steps.copy(call.all[call.root], *call.mine);
}

void plan(Steps& steps, const Allgather& call) {
  const Buffer mine = call.mine.value_or(call.all[steps.rank()]);
  for_each_other(steps, [&](int rank) { send_unless_empty(steps, rank, mine); });
  for_each_other(steps, [&](int rank) { receive_unless_empty(steps, rank, call.all[rank]); });
  if (call.mine) steps.copy(mine, call.all[steps.rank()]);
}

void plan(Steps& steps, const Alltoall& call) {
  for_each_other(steps, [&](int rank) {
    if (call.outgoing) return send_unless_empty(steps, rank, (*call.outgoing)[rank]);
    const Buffer saved = steps.scratch(byte_buffer(nullptr, call.incoming[rank].bytes()));
    steps.copy(call.incoming[rank], saved);
    send_unless_empty(steps, rank, saved);
  });
  for_each_other(steps, [&](int rank) { receive_unless_empty(steps, rank, call.incoming[rank]); });
  if (call.outgoing) steps.copy((*call.outgoing)[steps.rank()], call.incoming[steps.rank()]);
}

void plan(Steps& steps, const NeighbourExchange& call) {
  const Neighbourhood& neighbours = call.neighbours;
  for (int place = 0; place < std::ssize(neighbours.sources); ++place) {
    // In a ring of one or two, both neighbours are one rank. What it sends downwards comes first, and from above.
    const int block = neighbours.is_grid ? place ^ 1 : place;
    if (neighbours.sources[block] != proc_null) steps.receive(neighbours.sources[block], call.incoming[block]);
  }
  for (int block = 0; block < std::ssize(neighbours.destinations); ++block) {
    const int rank = neighbours.destinations[block];
    if (rank != proc_null) steps.send(rank, call.outgoing[call.sends_one_block ? 0 : block]);
  }
}

}  // namespace encore::mpi
