#include "tests/simulation/job.hpp"

#include <algorithm>

#include "tests/simulation/stand_ins.hpp"

namespace encore::simulation {
namespace {

store::MemoryLevel create_level(Memory& memory, int ranks) {
  back_files_with(memory, ranks);
  return {memory.board, ranks};
}

}  // namespace

Job::Job(const Scenario& scenario)
    : scenario_(scenario),
      referee_(scenario_, state_),
      level_(create_level(state_.memory, scenario.ranks)),
      mpirun_(scenario_, state_, referee_) {
  for (int rank = 0; rank < scenario.ranks; ++rank) ranks_.emplace_back(scenario_, state_, referee_, rank);
}

void Job::list_moves(std::vector<Move>& moves) {
  const auto first = std::ssize(moves);
  for (const ModelRank& rank : ranks_) rank.list_moves(moves);
  mpirun_.list_moves(moves);
  if (scenario_.flushes && state_.flusher.flushed != number(state_.memory.board.commit().verdict().epoch())) {
    moves.push_back({MoveKind::flush});
  }
  const auto is_spent = [this](Move move) {
    return (is_fault(move.kind) && state_.faults == scenario_.faults) ||
           (is_whim(move.kind) && state_.whims == scenario_.whims);
  };
  moves.erase(std::remove_if(moves.begin() + first, moves.end(), is_spent), moves.end());
  if (std::none_of(moves.begin() + first, moves.end(), [](Move move) { return is_ordinary(move.kind); })) {
    referee_.stood_still(recovery());
    moves.resize(first);
  }
}

bool Job::is_mpiruns(MoveKind kind) {
  using enum MoveKind;
  return kind == hear || kind == report || kind == act || kind == spare || kind == inject || kind == tease ||
         kind == wake;
}

void Job::make(Move move) {
  if (is_fault(move.kind)) ++state_.faults;
  if (is_whim(move.kind)) ++state_.whims;
  if (move.kind == MoveKind::flush) {
    flush();
  } else if (is_mpiruns(move.kind)) {
    mpirun_.make(move);
  } else {
    ranks_[move.rank].make(move.kind);
  }
  referee_.watch_board();
}

// A step of Flusher::flush(). The epoch is opened again for each step, from the journal, and stays pinned in between.
void Job::flush() {
  Flusher& flusher = state_.flusher;
  if (flusher.epoch == 0) {
    flusher.epoch = number(level_.epochs().front());
    return;
  }
  Stepper stepper(flusher.journal);
  std::unique_ptr<store::HeldEpoch> held = level_.open(Epoch{flusher.epoch});
  if (held && flusher.next_rank < scenario_.ranks) {
    const std::size_t opening = stepper.accesses();
    Word image;
    held->read(flusher.next_rank,
               [&](std::span<const std::byte> piece) { image = *reinterpret_cast<const Word*>(piece.data()); });
    if (!stepper.has_caught_up()) return;
    stepper.mute();
    held.reset();
    flusher.journal.truncate(opening);
    return referee_.flushed(flusher.epoch, flusher.next_rank++, image);
  }
  const std::uint8_t flushed = held ? flusher.epoch : flusher.flushed;
  held.reset();
  if (stepper.has_caught_up()) flusher = {.journal = {}, .flushed = flushed};
}

}  // namespace encore::simulation
