// A spare's wait in MPI_Init; agent/spares.hpp is the other half.
#pragma once

#include <functional>

#include "transport/directory.hpp"

namespace encore::runtime {

/// Does nothing unless this process is a spare. Then it returns once that has been given a rank, with the environment
/// that a new process of the rank would have. If there is time, `prepare` is called first.
void stand_by(const std::function<void(const transport::Directory&)>& prepare);

}  // namespace encore::runtime
