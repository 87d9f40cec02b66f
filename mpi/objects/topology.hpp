// Cartesian grids and graphs over ranks: pure arithmetic, with no communicator in sight.
#pragma once

#include <span>
#include <variant>
#include <vector>

namespace encore::mpi {

/// Ranks run through the grid in row-major order.
class Cartesian {
 public:
  Cartesian(std::span<const int> dims, std::span<const int> periods);

  [[nodiscard]] const std::vector<int>& dims() const { return dims_; }
  [[nodiscard]] const std::vector<int>& periods() const { return periods_; }
  [[nodiscard]] int dimensions() const { return static_cast<int>(dims_.size()); }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] std::vector<int> coordinates_of(int rank) const;
  [[nodiscard]] int rank_at(std::span<const int> coordinates) const;
  /// `proc_null` beyond an edge that does not wrap.
  [[nodiscard]] int neighbour(int rank, int direction, long displacement) const;

 private:
  std::vector<int> dims_;
  std::vector<int> periods_;
  int size_ = 1;
};

class Graph {
 public:
  /// Checks `index` and returns how many edges it speaks of.
  static int count_edges(std::span<const int> index);

  Graph(std::span<const int> index, std::span<const int> edges);

  [[nodiscard]] const std::vector<int>& index() const { return index_; }
  [[nodiscard]] const std::vector<int>& edges() const { return edges_; }
  [[nodiscard]] int size() const { return static_cast<int>(index_.size()); }
  [[nodiscard]] std::span<const int> neighbours(int rank) const;

 private:
  std::vector<int> index_;
  std::vector<int> edges_;
};

/// A rank knows only its own edges.
struct DistributedGraph {
  struct Ends {
    std::vector<int> ranks;
    std::vector<int> weights;

    void add(int rank, int weight) {
      ranks.push_back(rank);
      weights.push_back(weight);
    }
  };

  Ends sources{};
  Ends destinations{};
  bool is_weighted = false;
};

using Topology = std::variant<std::monostate, Cartesian, Graph, DistributedGraph>;

/// The partners of a neighbourhood collective, in the order of its blocks. On a grid some may be `proc_null`.
struct Neighbourhood {
  Neighbourhood(const Topology& topology, int rank);

  std::vector<int> sources;
  std::vector<int> destinations;
  bool is_grid = false;
};

/// Replaces the zeroes in `dims` by factors, as equal as can be and largest first, so that their product is `nodes`.
void balance_dimensions(int nodes, std::span<int> dims);

}  // namespace encore::mpi
