// Distributed graphs, between the program's arrays and the core's.
#pragma once

#include <span>
#include <vector>

#include "bindings/communicator_arguments.hpp"
#include "mpi/comm/distributed_graph.hpp"

namespace encore::bindings {

inline int weight_in(const int* weights, std::size_t index) {
  if (weights == MPI_UNWEIGHTED) return 1;
  if (weights == MPI_WEIGHTS_EMPTY) fail(ErrorClass::arg, "there are edges, but the weights are MPI_WEIGHTS_EMPTY");
  return count_in((&out(weights, "the array of weights"))[index], "a weight", ErrorClass::arg);
}

inline mpi::DistributedGraph::Ends ends_in(const mpi::Communicator& comm, std::span<const int> ranks,
                                           const int* weights) {
  mpi::DistributedGraph::Ends ends;
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    ends.add(member_in(comm, ranks[index], "a neighbour", ErrorClass::rank), weight_in(weights, index));
  }
  return ends;
}

inline void ends_out(const mpi::DistributedGraph::Ends& ends, bool is_weighted, std::span<int> ranks, int* weights) {
  copy_what_fits(ends.ranks, ranks);
  if (!is_weighted || weights == MPI_UNWEIGHTED || weights == MPI_WEIGHTS_EMPTY) return;
  copy_what_fits(ends.weights, array_in(weights, std::ssize(ranks), "the array of weights"));
}

inline std::vector<mpi::Edge> edges_in(const mpi::Communicator& comm, std::span<const int> sources,
                                       std::span<const int> degrees, const int* destinations, const int* weights) {
  std::vector<mpi::Edge> edges;
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const int source = member_in(comm, sources[index], "a source", ErrorClass::rank);
    for (int left = count_in(degrees[index], "a degree", ErrorClass::arg); left > 0; --left) {
      const int destination = (&out(destinations, "destinations"))[edges.size()];
      edges.push_back(
          {source, member_in(comm, destination, "a destination", ErrorClass::rank), weight_in(weights, edges.size())});
    }
  }
  return edges;
}

}  // namespace encore::bindings
