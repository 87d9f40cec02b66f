// A simulated job: its program, mpirun's options, and how much may go wrong.
#pragma once

#include <cstdint>

#include "runtime/protocol/recovery.hpp"

namespace encore::simulation {

inline constexpr int max_ranks = 4;
inline constexpr int max_epochs = 5;

enum class Prologue : std::uint8_t { quiet, communicates, protects };

/// Each rank repeats an exchange and a checkpoint until the last epoch, exchanges once more, and finalizes.
struct Scenario {
  int ranks = 2;
  int epochs = 1;
  int faults = 0;  // deaths, from outside or injected
  int whims = 0;   // other departures from the plain program; move.hpp lists them
  Prologue prologue = Prologue::quiet;
  bool exchanges = false;  // whether each rank sends a message to the next
  bool saves_data = false;
  bool flushes = false;
  bool injects = false;
  protocol::RecoveryPolicy policy{protocol::RecoveryMode::stages};
};

}  // namespace encore::simulation
