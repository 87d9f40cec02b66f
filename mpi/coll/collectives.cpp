#include "mpi/coll/collectives.hpp"

namespace encore::mpi {

std::unique_ptr<Schedule> Collectives::take_schedule() {
  return spare_ ? std::move(spare_) : std::make_unique<Schedule>(engine_.messenger());
}

void Collectives::finish(std::unique_ptr<Schedule> schedule) {
  engine_.start(*schedule);
  engine_.wait_until([&] { return schedule->is_done(); });
  if (const Error* error = schedule->error()) throw Error(*error);
  schedule->clear();
  spare_ = std::move(schedule);
}

}  // namespace encore::mpi
