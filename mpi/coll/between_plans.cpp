#include "mpi/coll/between_plans.hpp"

#include <vector>

#include "mpi/objects/constants.hpp"

namespace encore::mpi {
namespace {

/// Receives an operand like `like` from each rank of the other group, and returns where their total then is.
Buffer reduce_others(Steps& steps, int others, const Reduction& reduction, const Buffer& like) {
  std::vector<Buffer> totals;  // of aligned blocks of ranks, the widest first
  std::vector<Buffer> spare;
  const auto merge_last_two = [&] {
    const auto left = totals.end() - 2;
    steps.reduce(reduction, *left, totals.back());
    spare.push_back(*left);
    totals.erase(left);
  };
  for (int rank = 0; rank < others; ++rank) {
    if (spare.empty()) spare.push_back(steps.scratch(like));
    totals.push_back(spare.back());
    spare.pop_back();
    steps.receive(rank, totals.back());
    steps.fence();
    for (int done = rank + 1; done % 2 == 0; done /= 2) merge_last_two();
  }
  while (totals.size() > 1) merge_last_two();
  return totals[0];
}

/// Each first rank reduces the other group's operands. The two swap their totals, so that each can send one across.
void share_totals(Steps& steps, int others, const Operands& operands, const Buffer& result) {
  steps.send(0, operands.input);
  if (steps.rank() == 0) {
    const Buffer own_total = steps.scratch(operands.input);
    steps.send(0, reduce_others(steps, others, operands.reduction, operands.input));
    steps.receive(0, own_total);
    steps.fence();
    for (int rank = 0; rank < others; ++rank) steps.send(rank, own_total);
  }
  steps.receive(0, result);
}

}  // namespace

void plan_between(Steps& steps, int others, const Barrier& /*call*/) {
  const Buffer nothing = byte_buffer(nullptr, 0);
  steps.send(0, nothing);
  if (steps.rank() == 0) {
    for (int rank = 0; rank < others; ++rank) steps.receive(rank, nothing);
    steps.fence();
    steps.send(0, nothing);
    steps.receive(0, nothing);
    steps.fence();
    for (int rank = 0; rank < others; ++rank) steps.send(rank, nothing);
  }
  steps.receive(0, nothing);
}

void plan_between(Steps& steps, int others, const Broadcast& call) {
  if (call.root >= 0) steps.receive(call.root, call.data);
  for (int rank = 0; call.root == root_is_self && rank < others; ++rank) steps.send(rank, call.data);
}

void plan_between(Steps& steps, int others, const Gather& call) {
  if (call.root >= 0) steps.send(call.root, *call.mine);
  for (int rank = 0; call.root == root_is_self && rank < others; ++rank) steps.receive(rank, call.all[rank]);
}

void plan_between(Steps& steps, int others, const Scatter& call) {
  if (call.root >= 0) steps.receive(call.root, *call.mine);
  for (int rank = 0; call.root == root_is_self && rank < others; ++rank) steps.send(rank, call.all[rank]);
}

void plan_between(Steps& steps, int others, const Allgather& call) {
  for (int rank = 0; rank < others; ++rank) steps.receive(rank, call.all[rank]);
  for (int rank = 0; rank < others; ++rank) steps.send(rank, *call.mine);
}

void plan_between(Steps& steps, int others, const Alltoall& call) {
  for (int rank = 0; rank < others; ++rank) steps.receive(rank, call.incoming[rank]);
  for (int rank = 0; rank < others; ++rank) steps.send(rank, (*call.outgoing)[rank]);
}

void plan_between(Steps& steps, int others, const Reduce& call) {
  const Operands& operands = call.operands;
  if (call.root >= 0) steps.send(call.root, operands.input);
  if (call.root != root_is_self) return;
  steps.copy(reduce_others(steps, others, operands.reduction, operands.input), operands.result());
}

void plan_between(Steps& steps, int others, const Allreduce& call) {
  share_totals(steps, others, call.operands, call.operands.result());
}

void plan_between(Steps& steps, int others, const ReduceScatter& call) {
  const Buffer total = steps.scratch(call.operands.input);
  share_totals(steps, others, call.operands, total);
  steps.fence();
  const auto count_of = [&](int rank) { return call.counts.empty() ? total.count / steps.size() : call.counts[rank]; };
  std::int64_t first = 0;
  for (int rank = 0; rank < steps.rank(); ++rank) first += count_of(rank);
  const std::int64_t count = count_of(steps.rank());
  steps.copy({displaced(total.address, first * total.type->extent()), count, total.type},
             {call.operands.output, count, total.type});
}

void plan_announcements(Steps& steps, int others, const Buffer& told, const Buffer& heard) {
  for (int rank = 0; steps.rank() == 0 && rank < others; ++rank) steps.send(rank, told);
  steps.receive(0, heard);
}

}  // namespace encore::mpi
