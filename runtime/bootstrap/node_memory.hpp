// The memory that a node's ranks share and that outlives each of them.
#pragma once

#include <utility>

#include "runtime/protocol/board.hpp"
#include "support/descriptor.hpp"
#include "support/memory.hpp"
#include "transport/shm/segment.hpp"

namespace encore::runtime {

class NodeMemory {
 public:
  /// Creates it for a new job.
  explicit NodeMemory(int ranks)
      : board_(create_memory_file("encore-board", sizeof(protocol::Board))), segment_(shm::Segment::create(ranks)) {}
  /// Attaches to the agent's.
  NodeMemory(Descriptor board, Descriptor segment) : board_(std::move(board)), segment_(std::move(segment)) {}

  [[nodiscard]] protocol::Board& board() const { return *board_.at<protocol::Board>(0); }
  [[nodiscard]] const Descriptor& board_file() const { return board_.file(); }
  [[nodiscard]] const shm::Segment& segment() const { return segment_; }

  // The three answers that ranks get.

  void revoke() const {
    board().revoke();
    segment_.wake_all();
  }

  /// Every rank must be parked or dead.
  void release() const {
    segment_.reset();
    board().release();
    segment_.wake_all();
  }

  void complete() const {
    board().complete();
    segment_.wake_all();
  }

 private:
  SharedMemory board_;
  shm::Segment segment_;
};

}  // namespace encore::runtime
