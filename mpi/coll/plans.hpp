// Every collective as steps of messages, with no regard for nodes.
//
// All reductions bracket alike: ranks are merged in order, in aligned blocks of 2, then 4, and so on, as in
// ((r0 r1)(r2 r3))(r4). The result's bits depend on the communicator's order and on nothing else.
#pragma once

#include "mpi/coll/arguments.hpp"
#include "mpi/coll/steps.hpp"

namespace encore::mpi {

void plan(Steps& steps, const Barrier& call);
void plan(Steps& steps, const Broadcast& call);
void plan(Steps& steps, const Gather& call);
void plan(Steps& steps, const Scatter& call);
void plan(Steps& steps, const Allgather& call);
void plan(Steps& steps, const Alltoall& call);
void plan(Steps& steps, const NeighbourExchange& call);

void plan(Steps& steps, const Reduce& call);
void plan(Steps& steps, const Allreduce& call);
void plan(Steps& steps, const Scan& call);
void plan(Steps& steps, const ReduceScatter& call);

}  // namespace encore::mpi
