// How long a commit and a recovery take in a large job, when every message and every step of the real code has a cost.
#pragma once

#include "tests/simulation/nodes/scenario.hpp"

namespace encore::simulation::nodes {

struct Shape {
  int ranks = 0;
  int ranks_per_node = 25;
  int fanout = 16;
  bool counts_work = true;
};

/// From the first event to the last rank's return.
struct Paths {
  int nodes = 0;
  int depth = 0;  // of the tree
  Time commit{};
  Time process_loss{};
  Time node_loss{};
};

Paths measure(Shape shape);

}  // namespace encore::simulation::nodes
