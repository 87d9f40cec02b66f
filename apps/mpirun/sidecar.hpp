// mpirun in a job that another launcher has started, where a rank runs it. Its options come from the environment.
#pragma once

#include "runtime/coordinator/job.hpp"

namespace encore::mpirun {

/// Leaves the rank's children and its open files. Only a new process returns.
void detach_from_rank();

/// From the census on standard input. Throws an exception with a one-line text if a setting makes no sense.
coordinator::Job read_direct_job();

}  // namespace encore::mpirun
