// Runs the suite's commands, one at a time, and watches the clock and the signals meanwhile.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "apps/mpirun/suite/progress.hpp"
#include "apps/mpirun/suite/settings.hpp"
#include "runtime/agent/event_loop.hpp"
#include "runtime/agent/input.hpp"
#include "runtime/agent/signals.hpp"
#include "runtime/protocol/ending.hpp"

namespace encore::suite {

inline constexpr std::uint64_t max_stream_bytes = 128 << 20;

/// Thrown when a signal or the budget ends the suite. No command is running then.
struct Halt {};

struct Exit {
  enum class Cut : std::uint8_t { none, too_slow, too_much_output };

  protocol::Ending ending;
  Cut cut = Cut::none;  // why we ended it
};

class Runner {
 public:
  /// Takes over the process's signals and standard input.
  Runner();

  /// The command's stdout and stderr go to files, which may be the same. A `limit` of 0 is none.
  Exit run(const Words& command, const Descriptor& in, const std::string& out, const std::string& error, Time limit);

  /// The suite's standard input, from its start.
  Descriptor open_input();
  /// A file that holds it, or "" if there was none. `copy` is written if need be.
  std::string name_input(const std::string& copy) const;

  void set_deadline(agent::Clock::time_point deadline) { deadline_ = deadline; }
  /// The signal that has told the suite to stop, or 0.
  [[nodiscard]] int interruption() const { return interruption_; }
  Progress& progress() { return progress_; }

 private:
  void take_signals();
  [[nodiscard]] bool must_halt() const { return interruption_ != 0 || agent::Clock::now() >= deadline_; }

  agent::Signals signals_{{}};
  off_t input_start_;  // below 0 for a pipe
  agent::EventLoop loop_;
  agent::Watch signal_watch_;
  agent::Input input_;
  Progress progress_;
  agent::Clock::time_point deadline_ = agent::Clock::time_point::max();
  int interruption_ = 0;
};

}  // namespace encore::suite
