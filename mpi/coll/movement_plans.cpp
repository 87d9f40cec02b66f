// The collectives that move data without combining it.
#include <bit>

#include "mpi/coll/plans.hpp"
#include "mpi/coll/tuning.hpp"

namespace encore::mpi {
namespace {

// Both sides of a block know when it is empty. Leaving it out keeps sparse exchanges from opening every ring.
void send_unless_empty(Schedule& schedule, int rank, const Buffer& block) {
  if (block.bytes() > 0) schedule.send(rank, block);
}

void receive_unless_empty(Schedule& schedule, int rank, const Buffer& block) {
  if (block.bytes() > 0) schedule.receive(rank, block);
}

/// Calls `visit(rank)` for the other ranks, starting after this one so that no rank is everyone's first.
template <typename Visit>
void for_each_other(const Schedule& schedule, Visit visit) {
  for (int distance = 1; distance < schedule.size(); ++distance) visit((schedule.rank() + distance) % schedule.size());
}

}  // namespace

void plan(Schedule& schedule, const Barrier& /*call*/) {
  const int size = schedule.size();
  for (int distance = 1; distance < size; distance *= 2) {
    schedule.send((schedule.rank() + distance) % size, byte_buffer(nullptr, 0));
    schedule.receive((schedule.rank() + size - distance) % size, byte_buffer(nullptr, 0));
    schedule.fence();
  }
}

void plan(Schedule& schedule, const Broadcast& call) {
  const int size = schedule.size();
  if (size <= tuning::flat_ranks) {
    if (schedule.rank() != call.root) return schedule.receive(call.root, call.data);
    return for_each_other(schedule, [&](int rank) { schedule.send(rank, call.data); });
  }
  const int place = (schedule.rank() + size - call.root) % size;
  const int width = place == 0 ? static_cast<int>(std::bit_ceil(static_cast<unsigned>(size))) : place & -place;
  if (place != 0) {
    schedule.receive((place - width + call.root) % size, call.data);
    schedule.fence();
  }
  for (int step = width / 2; step > 0; step /= 2) {
    if (place + step < size) schedule.send((place + step + call.root) % size, call.data);
  }
}

void plan(Schedule& schedule, const Gather& call) {
  if (schedule.rank() != call.root) return send_unless_empty(schedule, call.root, *call.mine);
  for_each_other(schedule, [&](int rank) { receive_unless_empty(schedule, rank, call.all[rank]); });
  if (call.mine) schedule.copy(*call.mine, call.all[call.root]);
}

void plan(Schedule& schedule, const Scatter& call) {
  if (schedule.rank() != call.root) return receive_unless_empty(schedule, call.root, *call.mine);
  for_each_other(schedule, [&](int rank) { send_unless_empty(schedule, rank, call.all[rank]); });
  if (call.mine) schedule.copy(call.all[call.root], *call.mine);
}

void plan(Schedule& schedule, const Allgather& call) {
  const Buffer mine = call.mine.value_or(call.all[schedule.rank()]);
  for_each_other(schedule, [&](int rank) { send_unless_empty(schedule, rank, mine); });
  for_each_other(schedule, [&](int rank) { receive_unless_empty(schedule, rank, call.all[rank]); });
  if (call.mine) schedule.copy(mine, call.all[schedule.rank()]);
}

void plan(Schedule& schedule, const Alltoall& call) {
  for_each_other(schedule, [&](int rank) {
    if (call.outgoing) return send_unless_empty(schedule, rank, (*call.outgoing)[rank]);
    const Buffer saved = schedule.scratch(byte_buffer(nullptr, call.incoming[rank].bytes()));
    schedule.copy(call.incoming[rank], saved);
    send_unless_empty(schedule, rank, saved);
  });
  for_each_other(schedule, [&](int rank) { receive_unless_empty(schedule, rank, call.incoming[rank]); });
  if (call.outgoing) schedule.copy((*call.outgoing)[schedule.rank()], call.incoming[schedule.rank()]);
}

}  // namespace encore::mpi
