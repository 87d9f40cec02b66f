// Writes to one of mpirun's own streams. They are shared with other processes and so must stay blocking; a thread does
// the writing, so that a slow reader never delays a recovery or a signal.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <thread>

#include "runtime/agent/event_loop.hpp"

namespace encore::agent {

class Sink {
 public:
  explicit Sink(int stream);
  Sink(const Sink&) = delete;
  Sink& operator=(const Sink&) = delete;
  /// Drops what has not been written.
  ~Sink();

  /// Queues the bytes. The caller should stop bringing more while is_full().
  void write(std::string_view bytes);

  [[nodiscard]] bool is_full() const;
  [[nodiscard]] bool is_empty() const;
  /// The errno of the write that failed, or 0. Everything after that write is dropped.
  [[nodiscard]] int error() const;
  /// Rings when any of the three may have changed.
  [[nodiscard]] const Doorbell& doorbell() const;

 private:
  struct Queue;
  static void drain(Queue& queue, int stream);

  int stream_;
  std::shared_ptr<Queue> queue_;  // shared, because a thread that is stuck in write() outlives the sink
  std::thread writer_;
};

}  // namespace encore::agent
