// Level 1, as the agent holds it: the buffers of the node's ranks. It has one epoch, the current one.
#pragma once

#include <vector>

#include "runtime/protocol/board.hpp"
#include "runtime/store/catalog.hpp"
#include "runtime/store/level.hpp"

namespace encore::store {

class MemoryLevel final : public Level {
 public:
  MemoryLevel(protocol::Board& board, int ranks);

  // Any thread may call these two while the ranks run, but only one epoch may be open at a time.
  [[nodiscard]] std::vector<Epoch> epochs() const override;
  std::unique_ptr<HeldEpoch> open(Epoch epoch) override;
  /// Makes the job begin at the source's epoch. No rank may have been started.
  void store(const HeldEpoch& source) override;

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  [[nodiscard]] const BufferFiles& buffers(int rank) const { return buffers_[rank]; }

 private:
  protocol::Board& board_;
  Catalog catalog_;
  std::vector<BufferFiles> buffers_;
};

}  // namespace encore::store
