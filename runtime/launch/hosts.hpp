// The machines of a job, as its user asked for them.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "runtime/launch/starter.hpp"
#include "runtime/store/redundancy/scheme.hpp"

namespace encore::launch {

struct Hosts {
  /// One for each node, and all different: those with ranks, then the spares. Empty if mpirun is the job's one agent.
  std::vector<std::string> names;
  std::vector<int> homes;  // by rank: its node
  Starter starter;
  std::string interface;  // a name or a subnet; empty for the one by which each node reaches mpirun
  int fanout = 16;
  std::chrono::milliseconds launch_timeout{30'000};
  std::chrono::milliseconds node_timeout{3000};
  store::Redundancy redundancy;
};

}  // namespace encore::launch
