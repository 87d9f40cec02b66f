#include "mpi/p2p/engine.hpp"

#include <sched.h>

#include "mpi/p2p/remote.hpp"

namespace encore::mpi {
namespace {

std::unique_ptr<Remote> remote_for(Wiring& wiring, shm::Mailbox& mailbox) {
  if (!wiring.station) return nullptr;
  const ofi::Identity identity{wiring.directory, wiring.self, wiring.generation, wiring.news, wiring.blame};
  return std::make_unique<Remote>(std::move(*wiring.station), identity, mailbox);
}

}  // namespace

Engine::Engine(Wiring wiring, EngineLock& lock)
    : places_(wiring.directory, wiring.self, wiring.slot, wiring.is_network_forced),
      endpoint_(wiring.segment, places_),
      remote_(remote_for(wiring, mailbox())),
      messenger_(endpoint_, places_, remote_.get()),
      news_(wiring.news),
      lock_(lock),
      patience_(shm::Patience::choose(wiring.has_own_core)) {
  mailbox().has_own_core.store(wiring.has_own_core);
  mailbox().threading.store(lock.is_on() ? shm::Threading::concurrent : shm::Threading::one_at_a_time);
}

Engine::~Engine() = default;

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
    if (!idler.spin()) rest(idler);
  });
  // Another thread may even have finished the recovery by now, so that the news looks unchanged.
  if (abandonments != abandonments_) fail(ErrorClass::try_reload, fault_text);
}

[[gnu::noinline]] void Engine::rest(shm::Idler& idler) {
  if (!remote_ || !idler.will_sleep()) return idler.rest();
  remote_->network().while_away([&] { idler.rest(); });
}

void Engine::let_others_run() { ::sched_yield(); }

void Engine::abandon() {
  ++abandonments_;
  tasks_.clear();
  if (remote_) remote_->network().abandon();
  messenger_.abandon();
}

void Engine::restart(Generation generation) {
  places_.refresh();
  endpoint_.reset();
  if (remote_) remote_->network().restart(generation);
}

void Engine::halt() {
  if (remote_) remote_->network().halt();
}

}  // namespace encore::mpi
