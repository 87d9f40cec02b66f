// One process, held by a pidfd so that it is never confused with a later one of the same number.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "runtime/protocol/ending.hpp"
#include "support/descriptor.hpp"

namespace encore::agent {

using protocol::Ending;

class ProcessHandle {
 public:
  /// Nothing if the process has been reaped already.
  static std::optional<ProcessHandle> open(pid_t pid);

  [[nodiscard]] pid_t pid() const { return pid_; }
  /// Readable once the process has ended and the kernel has taken it apart.
  [[nodiscard]] int descriptor() const { return pidfd_.get(); }
  void signal(int signal) const;

  /// For a child of ours that has ended. It stays a zombie, which keeps its number and its group's from being reused.
  [[nodiscard]] Ending child_ending() const;
  /// For any process that has ended. Nothing if its parent has reaped it and the kernel is older than 6.15.
  [[nodiscard]] std::optional<Ending> ending() const;
  /// For a process that may be dying: its ending, if that is already fixed and is not exit(0).
  [[nodiscard]] std::optional<Ending> early_ending() const;
  /// If a signal has stopped it and no debugger holds it: how often it has left a core.
  [[nodiscard]] std::optional<std::uint64_t> switches_if_stopped() const;

 private:
  ProcessHandle(pid_t pid, Descriptor pidfd) : pid_(pid), pidfd_(std::move(pidfd)) {}
  [[nodiscard]] std::optional<int> status_while_dying() const;

  pid_t pid_;
  Descriptor pidfd_;
};

}  // namespace encore::agent
