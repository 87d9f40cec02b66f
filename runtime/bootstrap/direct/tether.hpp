// A directly started rank's half of its end; agent/guests.hpp is the other.
//
// Its launcher takes the job's status from the ranks, and may kill the sidecars once they have gone. So no agent kills
// such a rank. It stays until the last checkpoint is on disk, and then exits with the status that it is sent.
#pragma once

#include <memory>
#include <vector>

#include "runtime/bootstrap/direct/sidecar.hpp"
#include "support/descriptor.hpp"

namespace encore::runtime {

class Tether {
 public:
  Tether();

  /// For the agent. Call it once.
  Descriptor take_far_end() { return std::move(far_end_); }
  /// Starts a thread that ends this process when the job ends or the agent goes.
  void watch(int rank, std::vector<Sidecar> sidecars);
  /// Says that this rank is through, and waits until the job is over. The process then lives on.
  void leave();

 private:
  struct Shared;

  std::shared_ptr<Shared> shared_;  // with the thread
  Descriptor far_end_;
};

}  // namespace encore::runtime
