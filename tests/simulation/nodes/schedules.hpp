// Random schedules. A seed decides the job, every delay and every fault, in the same way on every machine.
#pragma once

#include <cstdint>
#include <string>

#include "tests/simulation/nodes/world.hpp"

namespace encore::simulation::nodes {

/// Adds to `counts`. Returns the rule that was broken, and how; nothing if none was.
std::string run_seed(std::uint64_t seed, bool is_traced, Counts& counts);

}  // namespace encore::simulation::nodes
