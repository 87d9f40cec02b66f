// Finds ranks that have been frozen for too long. It goes by the kernel's word that a process is stopped, never by
// silence, so a rank that computes or sleeps is not suspected. It is told what the kernel says, and does no I/O.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace encore::agent {

/// Why a process is stopped, as far as the agent knows.
enum class Frost : std::uint8_t {
  unexplained,  // no fault if every rank of a job on one node is stopped
  suspect,      // an injected stop
  excused,      // an injected delay, or mpirun is suspended
};

/// A process that a signal has stopped, and that no debugger holds.
struct Stillness {
  std::uint64_t switches = 0;  // from its core; they grow if it runs at all
  Frost frost = Frost::unexplained;
};

class HangWatch {
 public:
  HangWatch(int ranks, std::chrono::milliseconds timeout, bool sees_whole_job)
      : timeout_(timeout), sees_whole_job_(sees_whole_job), ranks_(ranks) {}

  [[nodiscard]] std::chrono::milliseconds timeout() const { return timeout_; }
  /// The least time between two looks. Only that much counts for each, so time in which mpirun itself was stopped
  /// counts for nothing.
  [[nodiscard]] std::chrono::microseconds period() const;
  /// Takes a look at every rank, and returns those that are to be killed.
  std::vector<int> look(std::span<const std::optional<Stillness>> seen);

 private:
  struct Record {
    std::optional<std::uint64_t> switches;
    std::chrono::microseconds frozen{};
  };

  std::chrono::milliseconds timeout_;
  bool sees_whole_job_;
  std::vector<Record> ranks_;
};

}  // namespace encore::agent
