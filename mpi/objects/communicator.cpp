#include "mpi/objects/communicator.hpp"

#include <algorithm>

namespace encore::mpi {

const Cartesian& Communicator::cartesian() const {
  const auto* grid = std::get_if<Cartesian>(&topology);
  if (grid == nullptr) fail(ErrorClass::topology, "the communicator has no Cartesian topology; see MPI_Cart_create");
  return *grid;
}

const Graph& Communicator::graph() const {
  const auto* graph = std::get_if<Graph>(&topology);
  if (graph == nullptr) fail(ErrorClass::topology, "the communicator has no graph topology; see MPI_Graph_create");
  return *graph;
}

const DistributedGraph& Communicator::distributed_graph() const {
  const auto* graph = std::get_if<DistributedGraph>(&topology);
  if (graph == nullptr)
    fail(ErrorClass::topology, "the communicator has no distributed graph; see MPI_Dist_graph_create");
  return *graph;
}

Comparison compare(const Communicator& a, const Communicator& b) {
  if (&a == &b) return Comparison::ident;
  if (a.is_inter() != b.is_inter()) return Comparison::unequal;
  return std::max({Comparison::congruent, compare(*a.local_group(), *b.local_group()), compare(a.peers(), b.peers())});
}

}  // namespace encore::mpi
