#include "mpi/comm/core.hpp"

namespace encore::mpi {

Core::Core(Registry& objects, EngineLock& lock, const shm::Segment& segment, const std::atomic<std::uint32_t>& news,
           bool has_own_core, CommunicatorFactory::UniqueNumbers unique)
    : registry(objects),
      engine(segment, objects.self(), news, lock, has_own_core),
      factory(collectives, std::move(unique)) {}

void Core::restart() {
  engine.restart();
  requests.clear();
  collectives.reset();
  // A communicator from before the loop may have a second handle from inside it, so the older ones go last.
  registry.communicators.for_each([](Communicator& comm, Origin /*origin*/) { comm.is_stale = true; });
  registry.communicators.for_each([](Communicator& comm, Origin origin) {
    if (origin == Origin::loop) return;
    comm.is_stale = false;
    comm.collectives = {};
  });
}

}  // namespace encore::mpi
