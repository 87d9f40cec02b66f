// Gives mpirun's standard input to rank 0, and again from the start to each of its replacements.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <optional>
#include <string>

#include "runtime/agent/event_loop.hpp"

namespace encore::agent {

class Input {
 public:
  /// How much of a pipe, socket or terminal is kept for replacements. A file is rewound, and has no limit.
  static constexpr std::size_t replay_limit_bytes = 64 << 20;

  explicit Input(EventLoop& loop);

  /// Returns the standard input for a new process of rank 0. Throws if its beginning is no longer known.
  Descriptor open();
  /// The same for a process that runs already: takes the writing end of its stdin.
  void feed(Descriptor pipe);
  /// What has come so far from a pipe, socket or terminal.
  [[nodiscard]] const std::string& kept() const { return bytes_; }

 private:
  void rewind();
  void advance();
  void read_more();
  void read_file();

  EventLoop& loop_;
  Descriptor source_;  // unset if the rank reads our stdin directly
  off_t file_start_ = 0;
  bool is_at_end_ = false;

  std::string bytes_;     // all that was read, unless is_cut_
  std::size_t sent_ = 0;  // of those, to the current process
  bool is_cut_ = false;

  Descriptor pipe_;
  std::optional<Watch> watch_;  // on the source or on the pipe, whichever we are waiting for
  Timer retry_;
};

}  // namespace encore::agent
