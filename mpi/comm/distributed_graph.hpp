// From edges that any rank may name to the neighbours of each.
#pragma once

#include <span>

#include "mpi/coll/collectives.hpp"

namespace encore::mpi {

struct Edge {
  int source;
  int destination;
  int weight;
};

/// Collective. Neighbours come in the order of the ranks that named them.
DistributedGraph distribute_edges(Collectives& collectives, Communicator& comm, std::span<const Edge> edges,
                                  bool is_weighted);

}  // namespace encore::mpi
