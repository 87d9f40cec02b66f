#include "mpi/comm/core.hpp"

namespace encore::mpi {

Core::Core(Registry& objects, EngineLock& lock, Wiring wiring, CommunicatorFactory::UniqueNumbers unique)
    : registry(objects), engine(std::move(wiring), lock), factory(collectives, std::move(unique)) {}

void Core::restart(Generation generation) {
  engine.restart(generation);
  requests.clear();
  collectives.reset();
  registry.messages.remove_all();
  // A communicator from before the loop may have a second handle from inside it, so the older ones go last.
  registry.communicators.for_each([](Communicator& comm, Origin /*origin*/) { comm.is_stale = true; });
  registry.communicators.for_each([](Communicator& comm, Origin origin) {
    if (comm.send_buffer && comm.send_buffer->is_from_loop) comm.send_buffer.reset();
    if (origin == Origin::loop) return;
    comm.is_stale = false;
    comm.collectives = {};
  });
}

}  // namespace encore::mpi
