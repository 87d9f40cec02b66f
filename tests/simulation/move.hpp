// One thing that can happen next in a simulated job. A schedule is a sequence of these.
#pragma once

#include <cstdint>

namespace encore::simulation {

enum class MoveKind : std::uint8_t {
  // What happens sooner or later.
  run,     // a rank takes its next step
  heed,    // a rank that waits for a message sees the news first
  land,    // a SIGKILL that mpirun has sent takes effect
  flush,   // the flusher takes its next step
  hear,    // the agent reads one frame from a rank's socket
  report,  // the agent finds all sockets empty, and reports some of the deaths
  act,     // the coordinator takes its next step
  spare,   // the injector finds that a process has outlived its signal

  // Faults.
  die,
  inject,

  // Whims.
  roll_back,      // MPIX_Checkpoint_read with no fault known
  object,         // a checkpoint with an active request
  leave_message,  // a checkpoint with an unreceived message
  keep_image,     // a checkpoint with nothing new to save
  abort,          // MPI_Abort, with or without a fault known
  exit,           // these three follow MPIX_TRY_RELOAD
  crash,
  finalize,
  tease,  // the injector sends a signal that the process handles
  wake,   // the coordinator wakes with nothing new
};

constexpr bool is_fault(MoveKind kind) { return kind == MoveKind::die || kind == MoveKind::inject; }
constexpr bool is_whim(MoveKind kind) { return kind >= MoveKind::roll_back; }
constexpr bool is_ordinary(MoveKind kind) { return kind < MoveKind::die; }

struct Move {
  MoveKind kind;
  std::uint8_t rank = 0;
  std::uint8_t deaths = 0;  // of a report: a bit for each rank
};

}  // namespace encore::simulation
