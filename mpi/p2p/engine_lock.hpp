#pragma once

#include <mutex>

namespace encore::mpi {

/// The one lock over all of the library's state. It does nothing until it is switched on. A thread may take it
/// again, because the program's callbacks make MPI calls.
class EngineLock {
 public:
  /// Before any second thread calls the library.
  void switch_on() { is_on_ = true; }
  [[nodiscard]] bool is_on() const { return is_on_; }

  void lock() {
    if (is_on_) [[unlikely]] {
      acquire();
    }
  }
  void unlock() {
    if (is_on_) [[unlikely]] {
      release();
    }
  }

  /// Lets other threads in while `idle` runs. The lock must be on and held.
  template <typename Idle>
  void without(Idle idle) {
    mutex_.unlock();
    idle();
    mutex_.lock();
  }

 private:
  void acquire();
  void release();

  bool is_on_ = false;
  std::mutex mutex_;
};

}  // namespace encore::mpi
