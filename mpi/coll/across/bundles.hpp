// Moves several pieces between two ranks: as one message if they are small, and else each as it lies.
// Both sides list pieces of the same sizes, in any layout.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "mpi/coll/across/levels.hpp"

namespace encore::mpi {

class Bundles {
 public:
  explicit Bundles(const Levels& levels) : steps_(levels.steps), small_bytes_(levels.limits.bundled_bytes) {}

  /// Lists a piece for the next pack(), send() or receive().
  void add(const Buffer& piece) { pieces_.push_back(piece); }

  /// Makes the messages for any number of send_packed().
  void pack();
  void send_packed(int rank);
  void send(int rank) {
    pack();
    send_packed(rank);
  }

  void receive(int rank);
  /// Waits for all transfers. Then the received pieces are in place.
  void finish();

 private:
  template <typename Stage>
  void make_messages(Stage stage);

  Steps& steps_;
  std::int64_t small_bytes_;
  std::vector<Buffer> pieces_;
  std::vector<Buffer> messages_;
  std::vector<std::pair<Buffer, Buffer>> unpacking_;
};

}  // namespace encore::mpi
