#include "stages/resilient_loop.hpp"

#include <mutex>

namespace encore::stages {

void run_resilient_loop(Participant& participant, mpi::EngineLock& lock, const std::function<PassEnd(Epoch)>& pass) {
  std::unique_lock held(lock);
  for (;;) {
    const Epoch epoch = participant.fault_epoch();
    held.unlock();
    const PassEnd end = pass(epoch);
    held.lock();
    if (end == PassEnd::reload || participant.knows_of_fault()) {
      participant.handles().free_all_stale();
      participant.read_checkpoint();
    } else if (end == PassEnd::leave) {
      return;
    }
  }
}

}  // namespace encore::stages
