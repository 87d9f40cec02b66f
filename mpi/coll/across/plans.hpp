// The collectives of a communicator that spans nodes. They give the same bits as those of ../plans.hpp, and each
// message on the network speaks for a whole node where that saves bytes or time.
#pragma once

#include "mpi/coll/across/levels.hpp"
#include "mpi/coll/arguments.hpp"

namespace encore::mpi {

void plan(const Levels& levels, const Barrier& call);
void plan(const Levels& levels, const Broadcast& call);
void plan(const Levels& levels, const Gather& call);
void plan(const Levels& levels, const Scatter& call);
void plan(const Levels& levels, const Allgather& call);
void plan(const Levels& levels, const Alltoall& call);

void plan(const Levels& levels, const Reduce& call);
void plan(const Levels& levels, const Allreduce& call);
void plan(const Levels& levels, const Scan& call);
void plan(const Levels& levels, const ReduceScatter& call);

/// `map` has at least two nodes.
template <typename Call>
void plan_across(Steps& steps, const NodeMap& map, const Call& call, const tuning::Across& limits = tuning::across) {
  int root = 0;
  if constexpr (requires { call.root; }) root = call.root;
  plan(Levels(steps, map, limits, root), call);
}

}  // namespace encore::mpi
