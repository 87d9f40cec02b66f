// When an example takes its checkpoints.
#pragma once

#include <encore/stages.hpp>

#include "command_line.hpp"

namespace example {

/// A filter for encore::kokkos::checkpoint. Most programs would simply pass encore::every(n) or encore::due.
struct Cadence {
  int interval;  // 0 means never
  bool when_due;

  bool operator()(int step) const { return when_due ? encore::due() : interval > 0 && step % interval == 0; }
};

inline Cadence read_cadence(CommandLine& line, int usual_interval) {
  return {line.number("--interval", usual_interval, 0, 1000000000), line.flag("--due")};
}

}  // namespace example
