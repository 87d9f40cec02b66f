// Replaces the memory files that the real store maps and reads by the Memory of a simulated job.
#pragma once

#include "tests/simulation/state.hpp"

namespace encore::simulation {

/// From now on, memory files are parts of `memory`. Buffers are handed out in order, rank by rank.
void back_files_with(Memory& memory, int ranks);

/// Another descriptor of each of a rank's buffers.
store::BufferFiles buffer_files(int rank);

}  // namespace encore::simulation
