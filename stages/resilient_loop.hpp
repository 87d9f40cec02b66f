// The published recovery loop as a function.
#pragma once

#include <functional>

#include "mpi/p2p/engine_lock.hpp"
#include "stages/participant.hpp"

namespace encore::stages {

enum class PassEnd { go_on, reload, leave };

/// Calls `pass(epoch)` until it says to leave, and recovers in between. A fault that the pass was told of but ignored
/// counts as a wish to reload, since what it computed is garbage. The caller does not hold `lock`.
void run_resilient_loop(Participant& participant, mpi::EngineLock& lock, const std::function<PassEnd(Epoch)>& pass);

}  // namespace encore::stages
