// All that changes in a simulated job, apart from the Recovery. It has no pointers and no padding, so that equal
// states are equal bytes.
#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "runtime/protocol/board.hpp"
#include "runtime/store/catalog.hpp"
#include "tests/simulation/scenario.hpp"
#include "tests/simulation/shared.hpp"

namespace encore::simulation {

template <typename Item>
using PerRank = std::array<Item, max_ranks>;

/// A rank's image is one word: the attempt in which it was written.
using Image = Shared<std::uint64_t>;

struct Memory {
  struct CatalogFile {
    Shared<Epoch> pinned;
    PerRank<store::Shelf> shelves;
  };

  protocol::Board board;
  CatalogFile catalog;
  PerRank<std::array<Image, store::buffers_per_rank>> buffers;
  PerRank<Queue<std::uint8_t, 4>> inboxes;  // a message is its sender's generation
};

/// What a process does next.
enum class Step : std::uint8_t {
  say_hello,
  await_welcome,
  load_first_verdict,
  rewind_at_start,
  tell_communicated,
  tell_resilient,
  tell_protected,
  tell_entered,
  restore,
  enter_exchange,
  send,
  receive,
  enter_checkpoint,
  stage,
  vote,
  decide,
  await_verdict,
  await_news,
  drop_staged,
  tell_noticed,
  load_release,
  tell_parked,
  await_release,
  load_generation,
  check_news,
  load_verdict,
  tell_finalizing,
  await_completion,
  exit_with_failure,
  sleep,
  gone,
};

/// The private memory of a rank's process. Most of it is stages::Participant's.
struct Process {
  protocol::Verdict verdict;
  Journal journal;
  Step step = Step::say_hello;
  std::uint8_t generation = 0;
  std::uint8_t last_release = 0;  // as loaded before it parked
  std::uint8_t checkpoints = 0;   // that it has attempted in this generation
  std::uint8_t unreceived = 0;
  std::int8_t balance = 0;
  bool must_join = false;
  bool is_in_prologue = true;
  bool knows_of_fault = false;
  bool is_finalizing = false;
  bool objects = false;
  bool stages_image = false;
  bool has_changed_first_data = false;
};

/// Names a call of MPIX_Checkpoint_write, alike at all ranks.
inline Word attempt_of(const Process& process) {
  return Word(std::uint64_t{process.generation} << 32 | process.checkpoints);
}

enum class Fate : std::uint8_t { alive, succeeded, failed, crashed, killed };

/// What the kernel and mpirun hold of a rank's newest process.
struct Slot {
  Queue<protocol::NoticeKind, 7> socket;
  Fate fate = Fate::alive;
  bool has_hello = false;
  bool is_reported = false;
  bool is_doomed = false;    // by the Recovery
  bool is_injected = false;  // with SIGKILL
  bool is_teased = false;
};

/// An action of the Recovery. A release takes two: the transport's reset, and the board's release.
struct Chore {
  enum class Kind : std::uint8_t { revoke, reset, release, complete, kill, spawn, decide };

  Kind kind{};
  std::uint8_t rank = 0;
};

struct Mpirun {
  Queue<Chore, 2 * max_ranks + 4> chores;  // empty while the agent reads its sockets
  Journal journal;
  bool is_awake = false;  // it has had an event since it last decided
};

struct Flusher {
  Journal journal;
  std::uint8_t epoch = 0;  // that it is flushing, if any
  std::uint8_t next_rank = 0;
  std::uint8_t flushed = 0;
};

/// What the referee remembers. Nothing else reads it.
struct Ledger {
  /// A process, by the notices that the agent has read.
  enum class Standing : std::uint8_t { outside_loop, in_loop, noticed, finalizing };

  struct Ballot {
    Word attempt;  // zero if none has been cast
    bool objects = false;
    bool has_image = false;
  };

  std::array<PerRank<Word>, max_epochs + 1> images;  // by epoch
  PerRank<Ballot> ballots;
  Word committed_attempt;
  std::uint8_t epoch = 0;
  std::uint8_t generation = 0;
  std::uint8_t announced_generation = 0;

  PerRank<Standing> standings{};
  bool heard_resilient = false;
  bool heard_communicated = false;
  bool heard_protected = false;

  // Rule 18 leaves open when deaths are simultaneous, so the attempts in a row lie between two bounds.
  PerRank<bool> is_counted{};  // the process was there when the last attempt was counted, and no release has followed
  std::uint8_t counted_epoch = 0;
  std::uint8_t fewest_attempts = 0;
  std::uint8_t most_attempts = 0;
  bool has_certain_attempt = false;  // these two are about the events since the last decision
  bool has_possible_attempt = false;

  std::uint8_t must_end_by_rule = 0;
  bool has_ended = false;
  bool has_late_death = false;
};

struct StateWithoutProcesses {
  Memory memory;
  PerRank<Slot> slots;
  Mpirun mpirun;
  Flusher flusher;
  Ledger ledger;
  std::uint8_t faults = 0;  // so far
  std::uint8_t whims = 0;
};

struct State : StateWithoutProcesses {
  std::array<std::uint8_t, alignof(Process) - sizeof(StateWithoutProcesses) % alignof(Process)> filler{};
  PerRank<Process> processes;
};

static_assert(std::has_unique_object_representations_v<State>);

}  // namespace encore::simulation
