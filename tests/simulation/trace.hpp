// Puts scenarios and schedules into words.
#pragma once

#include <span>
#include <string>

#include "tests/simulation/move.hpp"
#include "tests/simulation/scenario.hpp"

namespace encore::simulation {

std::string describe(const Scenario& scenario);

/// Runs the schedule again, and prints a line for each move with the board as that move left it.
void print_trace(const Scenario& scenario, std::span<const Move> schedule);

}  // namespace encore::simulation
