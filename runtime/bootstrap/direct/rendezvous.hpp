// How ranks that another launcher has started get a coordinator and agents. It takes three fences:
//
// 1. Each rank says where it is. Rank 0 groups them into nodes, and starts the coordinator.
// 2. Rank 0 passes on each node's invitation. The node's first rank starts its agent.
// 3. That rank passes on the agent's ticket, which comes once a checkpoint to resume from has been loaded.
//
// A rank that fails passes on its error instead, so that none is left waiting.
#pragma once

#include <optional>
#include <vector>

#include "runtime/bootstrap/direct/sidecar.hpp"
#include "runtime/bootstrap/wire.hpp"

namespace encore::runtime {

struct Admission {
  Ticket ticket;
  int app_number = 0;
  std::vector<Sidecar> sidecars;  // that this rank has started
};

/// Nothing if this process is a job of one rank that has no use for an agent.
std::optional<Admission> meet_other_ranks();

}  // namespace encore::runtime
