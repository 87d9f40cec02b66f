// What can be seen to be wrong with a run by itself, from its status and from what mpirun said.
#pragma once

#include <optional>

#include "apps/mpirun/suite/trial.hpp"

namespace encore::suite {

bool has_timed_out(const Run& run);
/// It hung, or its status is not 0.
std::optional<Finding> find_bad_ending(const Run& run);
/// Programs ignore that error, and then have nothing to go back to.
std::optional<Finding> find_refused_checkpoint(const Run& run);
/// A survivor went on and on after a fault. The job may have recovered, but only since the library gave up on it.
std::optional<Finding> find_deaf_loop(const Run& run);
/// Even one that the job has recovered from.
std::optional<Finding> find_unprovoked_death(const Run& run);

}  // namespace encore::suite
