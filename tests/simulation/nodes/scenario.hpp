// What a simulated job on several nodes is like.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>

#include "runtime/protocol/cluster/roster.hpp"
#include "runtime/protocol/recovery.hpp"
#include "runtime/store/redundancy/scheme.hpp"

namespace encore::simulation::nodes {

using Time = std::chrono::nanoseconds;

/// What keeps mpirun or an agent busy, and how long a message travels.
struct Costs {
  Time message{};    // at its sender, and again at its receiver
  Time byte{};       // likewise
  Time latency{};    // between nodes
  Time operation{};  // for each basic block of the real code
};

struct Scenario {
  enum class Prologue : std::uint8_t { quiet, communicates, protects };
  enum class Data : std::uint8_t { none, sometimes, always };

  std::shared_ptr<const protocol::Layout> layout;
  int most_ranks = 64;  // on a node
  store::Redundancy redundancy{};
  Time node_timeout = std::chrono::seconds(3);
  protocol::RecoveryPolicy policy{};
  bool has_disk = false;
  bool resumes = false;  // from epoch 1

  int epochs = 1;
  Prologue prologue = Prologue::quiet;
  Data data = Data::always;
  bool exchanges = false;
  bool has_first_cards = true;  // or else only replacements say their addresses

  int whims = 0;
  bool is_erratic = false;  // anyone and anything may be slow
  Costs costs{};
};

}  // namespace encore::simulation::nodes
