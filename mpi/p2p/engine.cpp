#include "mpi/p2p/engine.hpp"

#include <sched.h>

namespace encore::mpi {

Engine::Engine(const shm::Segment& segment, ProcessId self, const std::atomic<std::uint32_t>& news, EngineLock& lock,
               bool has_own_core)
    : endpoint_(segment, self),
      messenger_(endpoint_),
      news_(news),
      lock_(lock),
      has_own_core_(has_own_core),
      patience_(shm::Patience::choose(has_own_core)) {
  endpoint_.mailbox().threading.store(lock.is_on() ? shm::Threading::concurrent : shm::Threading::one_at_a_time);
}

void Engine::start(Task& task) {
  task.advance();
  if (!task.is_done()) tasks_.push_back(&task);
}

[[gnu::noinline]] bool Engine::progress_rest(bool moved) {
  std::erase_if(tasks_, [&](Task* task) {
    moved = task->advance() || moved;
    return task->is_done();
  });
  // This thread may have finished what a sleeping one waits for.
  if (moved && lock_.is_on()) shm::wake(endpoint_.mailbox());
  return moved;
}

[[gnu::noinline]] void Engine::idle_with_threads(shm::Idler& idler) {
  const std::uint64_t abandonments = abandonments_;
  lock_.without([&] {
    if (!idler.spin()) idler.rest();
  });
  // Another thread may even have finished the recovery by now, so that the news looks unchanged.
  if (abandonments != abandonments_) fail(ErrorClass::try_reload, fault_text);
}

void Engine::let_others_run() { ::sched_yield(); }

void Engine::abandon() {
  ++abandonments_;
  tasks_.clear();
  messenger_.abandon();
}

}  // namespace encore::mpi
