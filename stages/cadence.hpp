// When a checkpoint is due, by one rank's clock. It is told the time, and does no I/O.
#pragma once

#include <array>
#include <chrono>
#include <optional>

#include "runtime/bootstrap/membership.hpp"

namespace encore::stages {

class Cadence {
 public:
  using Time = std::chrono::steady_clock::time_point;
  using Seconds = std::chrono::duration<double>;

  Cadence(runtime::Pace pace, Time now);

  /// The time between checkpoints that loses least, by Daly's estimate (2006), which refines Young's (1974).
  static Seconds best_interval(Seconds cost, Seconds mtbf);

  [[nodiscard]] bool is_due(Time now) const;
  /// A checkpoint's cost counts from here, so that it includes what the program does to prepare one.
  void declared_due(Time now) { due_since_ = now; }
  void committed(Time now);
  void recovered(Time now);

 private:
  runtime::Pace pace_;
  Time safe_since_;
  std::optional<Time> due_since_;
  // The latest few. The least counts, since the first checkpoints also pay for their memory.
  std::array<Seconds, 3> costs_{Seconds::max(), Seconds::max(), Seconds::max()};
};

}  // namespace encore::stages
