#pragma once

#include <string>

namespace encore::protocol {

/// How a process ended.
struct Ending {
  int signal = 0;  // 0 if it exited
  int code = 0;    // what it gave to exit()

  friend bool operator==(Ending, Ending) = default;
};

/// Of a process that another launcher has started, and reports on.
inline constexpr Ending unknown_ending{.code = -1};

/// As a shell reports it.
constexpr int exit_status(Ending ending) {
  if (ending == unknown_ending) return 1;
  return ending.signal != 0 ? 128 + ending.signal : ending.code;
}

/// "signal 9 (SIGKILL)"
std::string describe_signal(int signal);
/// "was killed by signal 9 (SIGKILL)" or "exited with status 3"
std::string describe(Ending ending);

}  // namespace encore::protocol
