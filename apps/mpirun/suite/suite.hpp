// mpirun --fault-suite: does a program really recover? docs/fault-suite.md is its manual.
//
// Every run is a new mpirun with documented options. The suite sees its status, its output and its report, and no more.
#pragma once

#include "apps/mpirun/suite/settings.hpp"

namespace encore::suite {

/// Returns mpirun's exit status. It takes over the process's signals.
int run(const Settings& settings);

}  // namespace encore::suite
