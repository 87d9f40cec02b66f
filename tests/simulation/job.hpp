// A simulated job: the real board, store and Recovery, between models of the ranks and of mpirun. It says which moves
// are possible, and its caller chooses. Only the newest Job may be used.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "runtime/store/memory_level.hpp"
#include "tests/simulation/mpirun.hpp"
#include "tests/simulation/ranks.hpp"

namespace encore::simulation {

/// No job that makes progress has a longer schedule.
inline constexpr std::size_t max_moves = 20'000;

class Job {
 public:
  explicit Job(const Scenario& scenario);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  /// Appends the possible moves. If none is ordinary, the referee judges how the job has ended.
  void list_moves(std::vector<Move>& moves);
  void make(Move move);
  /// Whether the move may change recovery().
  static bool is_mpiruns(MoveKind kind);

  // To assign to these two is to go back in time.
  State& state() { return state_; }
  protocol::Recovery& recovery() { return mpirun_.recovery(); }

  Referee& referee() { return referee_; }
  std::string take_line() { return mpirun_.take_line(); }

 private:
  void flush();

  Scenario scenario_;
  State state_{};
  Referee referee_;
  store::MemoryLevel level_;
  ModelMpirun mpirun_;
  std::deque<ModelRank> ranks_;
};

}  // namespace encore::simulation
