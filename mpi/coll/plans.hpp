// Every collective as a schedule of messages.
//
// All reductions bracket alike: ranks are merged in order, in aligned blocks of 2, then 4, and so on, as in
// ((r0 r1)(r2 r3))(r4). The result's bits depend on the communicator's order and on nothing else.
#pragma once

#include "mpi/coll/arguments.hpp"
#include "mpi/coll/schedule.hpp"

namespace encore::mpi {

void plan(Schedule& schedule, const Barrier& call);
void plan(Schedule& schedule, const Broadcast& call);
void plan(Schedule& schedule, const Gather& call);
void plan(Schedule& schedule, const Scatter& call);
void plan(Schedule& schedule, const Allgather& call);
void plan(Schedule& schedule, const Alltoall& call);

void plan(Schedule& schedule, const Reduce& call);
void plan(Schedule& schedule, const Allreduce& call);
void plan(Schedule& schedule, const Scan& call);
void plan(Schedule& schedule, const ReduceScatter& call);

}  // namespace encore::mpi
