// A thread that copies the newest committed epoch to the disk, and skips those that pass meanwhile. It looks for new
// epochs by itself, so a commit costs the ranks no message and no system call. It also brings an epoch back.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "runtime/store/disk/disk_level.hpp"
#include "runtime/store/disk/memory.hpp"

namespace encore::store::disk {

class Flusher {
 public:
  struct Progress {
    Epoch flushed{};
    bool is_finished = false;
    bool has_lost_last = false;  // the job cannot be resumed from its last epoch
    bool is_loading = false;
    std::string refusal{};  // of a load, after which nothing is flushed
  };

  /// Both levels are the thread's from the first epoch or load until it has finished. It calls `wake` when there are
  /// lines to take, after a load, and when it has finished.
  Flusher(Memory& memory, DiskLevel& disk, std::function<void()> wake);
  Flusher(const Flusher&) = delete;
  Flusher& operator=(const Flusher&) = delete;
  ~Flusher() { join(); }

  /// Has the job begin at the newest epoch on the disk. No rank may have a process meanwhile.
  void load();
  /// Has the last epoch flushed and marked. The job must be unable to commit another.
  void finish();
  /// The same, and waits for it.
  void join();
  [[nodiscard]] Progress progress() const;
  /// What the user should be told.
  std::vector<std::string> take_lines();

 private:
  void run();
  bool sleep_unless_finishing(std::chrono::milliseconds time);
  bool try_load();
  bool try_flush();
  void flush_last();
  bool flush();
  void say(std::string line);

  Memory& memory_;
  DiskLevel& disk_;
  std::function<void()> wake_;

  // The thread's own.
  Epoch flushed_{};
  bool is_failing_;
  bool has_failed_to_prune_ = false;

  mutable std::mutex mutex_;
  std::condition_variable requests_;
  bool is_finishing_ = false;
  Progress progress_;
  std::vector<std::string> lines_;

  std::thread thread_;
};

}  // namespace encore::store::disk
