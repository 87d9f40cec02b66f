#include "mpi/coll/collectives.hpp"

#include <algorithm>

namespace encore::mpi {

void Collectives::map_nodes(Communicator& comm) const {
  std::vector<int> labels;
  for (const ProcessId member : comm.peers().members()) labels.push_back(engine_.places().node_of(member));
  if (std::ranges::count(labels, labels[0]) < comm.size()) comm.collectives.nodes = std::make_shared<NodeMap>(labels);
  comm.collectives.is_mapped = true;
}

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
