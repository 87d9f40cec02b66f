// Random schedules. A seed decides the scenario and every move, in the same way on every machine.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/simulation/move.hpp"
#include "tests/simulation/scenario.hpp"

namespace encore::simulation {

struct Run {
  Scenario scenario;
  std::vector<Move> schedule;
  std::string complaint;  // empty if no rule was broken
  int faults = 0;
  int whims = 0;
  int recoveries = 0;
  bool is_complete = false;
};

Run run_seed(std::uint64_t seed);

}  // namespace encore::simulation
