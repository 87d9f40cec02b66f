// Visits every state of a scenario, depth first.
//
// It also shows that every schedule ends: the states form no cycle, and each has an ordinary move until the job is
// over.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/simulation/move.hpp"
#include "tests/simulation/scenario.hpp"

namespace encore::simulation {

struct Findings {
  std::uint64_t states = 0;
  std::uint64_t moves = 0;
  std::string complaint;       // empty if no rule was broken
  std::vector<Move> schedule;  // that leads to the complaint
};

Findings search(const Scenario& scenario);

}  // namespace encore::simulation
