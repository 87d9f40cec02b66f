// The collectives of an intercommunicator. All their messages go to the other group, which has `others` ranks.
// Reductions bracket as plans.hpp says.
#pragma once

#include "mpi/coll/arguments.hpp"
#include "mpi/coll/steps.hpp"

namespace encore::mpi {

void plan_between(Steps& steps, int others, const Barrier& call);
void plan_between(Steps& steps, int others, const Broadcast& call);
void plan_between(Steps& steps, int others, const Gather& call);
void plan_between(Steps& steps, int others, const Scatter& call);
void plan_between(Steps& steps, int others, const Allgather& call);
void plan_between(Steps& steps, int others, const Alltoall& call);
void plan_between(Steps& steps, int others, const Reduce& call);
void plan_between(Steps& steps, int others, const Allreduce& call);
void plan_between(Steps& steps, int others, const ReduceScatter& call);

/// Each group's first rank sends `told` to all of the other group, where it arrives as `heard`.
void plan_announcements(Steps& steps, int others, const Buffer& told, const Buffer& heard);

}  // namespace encore::mpi
