// How a job's checkpoints in memory survive the loss of nodes.
#pragma once

#include <cstdint>

#include "runtime/protocol/cluster/roster.hpp"

namespace encore::store {

struct Redundancy {
  enum class Kind : std::uint8_t { none, partner, reed_solomon };
  static constexpr int max_parities = 16;

  Kind kind = Kind::partner;
  int parities = 0;  // for reed_solomon: how many nodes of a group may be lost, from 1 to max_parities
};

/// Whether an epoch that was protected under `then` can be had whole from the nodes that `now` still has.
bool covers(Redundancy redundancy, const protocol::Roster& then, const protocol::Roster& now);

}  // namespace encore::store
