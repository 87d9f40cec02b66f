#include "mpi/comm/distributed_graph.hpp"

#include <numeric>
#include <vector>

namespace encore::mpi {

DistributedGraph distribute_edges(Collectives& collectives, Communicator& comm, std::span<const Edge> edges,
                                  bool is_weighted) {
  using Bytes = std::vector<std::int64_t>;
  std::vector<std::vector<Edge>> by_rank(comm.size());
  for (const Edge& edge : edges) {
    by_rank[edge.source].push_back(edge);
    if (edge.destination != edge.source) by_rank[edge.destination].push_back(edge);
  }
  std::vector<Edge> outgoing;
  Bytes sent;
  for (const std::vector<Edge>& part : by_rank) {
    outgoing.insert(outgoing.end(), part.begin(), part.end());
    sent.push_back(static_cast<std::int64_t>(part.size() * sizeof(Edge)));
  }
  Bytes received(comm.size());
  const auto one_each = [](const Bytes& counts) { return Blocks(byte_buffer(counts.data(), sizeof counts[0])); };
  collectives.run(comm, Alltoall{one_each(sent), one_each(received)});

  const auto starts_of = [](const Bytes& counts) {
    Bytes starts(counts.size() + 1);
    std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
    return starts;
  };
  const Bytes sent_from = starts_of(sent);
  const Bytes received_at = starts_of(received);
  std::vector<Edge> incoming(received_at.back() / sizeof(Edge));
  collectives.run(comm, Alltoall{Blocks(byte_buffer(outgoing.data(), 0), sent, sent_from),
                                 Blocks(byte_buffer(incoming.data(), 0), received, received_at)});

  DistributedGraph graph{.is_weighted = is_weighted};
  for (const Edge& edge : incoming) {
    if (edge.destination == comm.rank()) graph.sources.add(edge.source, edge.weight);
    if (edge.source == comm.rank()) graph.destinations.add(edge.destination, edge.weight);
  }
  return graph;
}

}  // namespace encore::mpi
