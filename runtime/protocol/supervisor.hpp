// Hears what becomes of the ranks' processes.
#pragma once

#include "runtime/protocol/ending.hpp"
#include "runtime/protocol/notice.hpp"

namespace encore::protocol {

class Supervisor {
 public:
  virtual ~Supervisor() = default;
  /// A process has called MPI_Init. If its node was revoked then, it will join the recovery.
  virtual void connected(int rank, bool was_revoked) = 0;
  virtual void notified(int rank, const Notice& notice) = 0;
  /// Called once for each process that was to be started, after every notice that it sent.
  virtual void ended(int rank, Ending ending) = 0;
};

}  // namespace encore::protocol
