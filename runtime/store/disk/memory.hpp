// The checkpoints that a job has in memory, on however many nodes, as the disk deals with them. The calls may take
// long, so they are for a thread of their own, and for one at a time.
#pragma once

#include <optional>

#include "runtime/store/disk/disk_level.hpp"

namespace encore::store::disk {

class Memory {
 public:
  virtual ~Memory() = default;

  /// 0 if there is none.
  [[nodiscard]] virtual Epoch newest() const = 0;
  /// Stores the newest epoch, and returns which that was. Nothing if the loss of a node got in the way.
  virtual std::optional<Epoch> save_to(DiskLevel& disk) = 0;
  /// Makes the job begin at that epoch, or with null at epoch 0. No rank may have a process.
  virtual void load(const StoredEpoch* stored) = 0;
  /// From any thread: a call that waits for other nodes fails, now and from now on.
  virtual void hang_up() {}
};

}  // namespace encore::store::disk
