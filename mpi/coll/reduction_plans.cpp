// The collectives that combine data. plans.hpp states the bracketing that all of them keep.
#include <utility>
#include <vector>

#include "mpi/coll/plans.hpp"
#include "mpi/coll/tuning.hpp"

namespace encore::mpi {
namespace {

/// Receives every other rank's counterpart of `mine`, and reduces them all into `result`.
void collect_and_reduce(Schedule& schedule, const Reduction& reduction, const Buffer& mine, const Buffer& result) {
  const int size = schedule.size();
  std::vector<Buffer> pieces(size);
  for (int rank = 0; rank < size; ++rank) {
    pieces[rank] = schedule.scratch(mine);
    if (rank != schedule.rank()) schedule.receive(rank, pieces[rank]);
  }
  schedule.copy(mine, pieces[schedule.rank()]);
  schedule.fence();
  for (int width = 1; width < size; width *= 2) {
    for (int left = 0; left + width < size; left += 2 * width) {
      schedule.reduce(reduction, pieces[left], pieces[left + width]);
      pieces[left] = pieces[left + width];
    }
  }
  schedule.copy(pieces[0], result);
}

/// Reduces along a binomial tree to rank 0, and returns where that rank then has the total.
Buffer reduce_to_first(Schedule& schedule, const Operands& operands) {
  const int rank = schedule.rank();
  Buffer partial = operands.input;
  std::optional<Buffer> spare;
  for (int width = 1; width < schedule.size(); width *= 2) {
    if ((rank & width) != 0) {
      schedule.send(rank - width, partial);
      schedule.fence();
      break;
    }
    if (rank + width >= schedule.size()) continue;
    const Buffer right = spare ? *spare : schedule.scratch(operands.input);
    schedule.receive(rank + width, right);
    schedule.fence();
    schedule.reduce(operands.reduction, partial, right);
    if (width > 1) spare = partial;  // at first it is the program's input
    partial = right;
  }
  return partial;
}

}  // namespace

void plan(Schedule& schedule, const Reduce& call) {
  const Operands& operands = call.operands;
  const bool is_root = schedule.rank() == call.root;
  if (schedule.size() <= tuning::flat_ranks && operands.input.bytes() <= tuning::flat_reduce_bytes / schedule.size()) {
    if (is_root) return collect_and_reduce(schedule, operands.reduction, operands.input, operands.result());
    schedule.send(call.root, operands.input);
    return schedule.fence();
  }
  const Buffer total = reduce_to_first(schedule, operands);
  if (schedule.rank() == 0 && is_root) {
    schedule.copy(total, operands.result());
  } else if (schedule.rank() == 0) {
    schedule.send(call.root, total);
  } else if (is_root) {
    schedule.receive(0, operands.result());
  }
}

void plan(Schedule& schedule, const Allreduce& call) {
  plan(schedule, Reduce{call.operands, 0});
  plan(schedule, Broadcast{call.operands.result(), 0});
}

// Recursive doubling: in each step a rank swaps the total of its aligned block with the neighbouring block's.
void plan(Schedule& schedule, const Scan& call) {
  const Operands& operands = call.operands;
  const Buffer prefix = operands.result();
  Buffer own_block = schedule.scratch(operands.input);
  Buffer other_block = schedule.scratch(operands.input);
  schedule.copy(operands.input, own_block);
  bool has_prefix = call.is_inclusive;
  if (has_prefix) schedule.copy(operands.input, prefix);
  for (int width = 1; width < schedule.size(); width *= 2) {
    const int partner = schedule.rank() ^ width;
    if (partner >= schedule.size()) continue;
    schedule.send(partner, own_block);
    schedule.receive(partner, other_block);
    schedule.fence();
    if (partner > schedule.rank()) {
      schedule.reduce(operands.reduction, own_block, other_block);
      std::swap(own_block, other_block);
      continue;
    }
    schedule.reduce(operands.reduction, other_block, own_block);
    if (std::exchange(has_prefix, true)) {
      schedule.reduce(operands.reduction, other_block, prefix);
    } else {
      schedule.copy(other_block, prefix);
    }
  }
}

void plan(Schedule& schedule, const ReduceScatter& call) {
  const Buffer& input = call.operands.input;
  Buffer mine = input;
  std::int64_t first = 0;
  for (int rank = 0; rank < schedule.size(); ++rank) {
    const std::int64_t count = call.counts.empty() ? input.count / schedule.size() : call.counts[rank];
    const Buffer share{displaced(input.address, first * input.type->extent()), count, input.type, input.kind};
    first += count;
    if (rank == schedule.rank()) {
      mine = share;
    } else if (count > 0) {
      schedule.send(rank, share);
    }
  }
  if (mine.count == 0) return;
  collect_and_reduce(schedule, call.operands.reduction, mine,
                     {call.operands.output, mine.count, input.type, input.kind});
}

}  // namespace encore::mpi
