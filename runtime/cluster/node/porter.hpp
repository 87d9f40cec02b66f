// Runs mpirun's errands to the checkpoint directory, on a thread of its own and one at a time.
#pragma once

#include <future>
#include <vector>

#include "runtime/cluster/node/uplink.hpp"
#include "runtime/store/memory_level.hpp"

namespace encore::cluster {

class Porter {
 public:
  Porter(agent::EventLoop& loop, Uplink& line, store::MemoryLevel& memory)
      : line_(line), memory_(memory), watch_(loop, doorbell_.descriptor(), [this] { finish(); }) {}

  /// `ranks` are by slot. For a save the epoch is pinned, and for a load no rank has a process.
  void begin(const Errand& errand, const std::vector<int>& ranks);

 private:
  void finish();

  Uplink& line_;
  store::MemoryLevel& memory_;
  agent::Doorbell doorbell_;
  agent::Watch watch_;
  std::future<ErrandDone> outcome_;
};

}  // namespace encore::cluster
