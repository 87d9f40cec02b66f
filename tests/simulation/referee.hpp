// Checks the rules of docs/stages.md, by their numbers, as it is told what happens in a simulated job.
#pragma once

#include <string>
#include <vector>

#include "tests/simulation/state.hpp"

namespace encore::simulation {

class Referee {
 public:
  Referee(const Scenario& scenario, State& state)
      : scenario_(scenario), state_(state), ledger_(state.ledger), board_(state.memory.board) {}

  /// The first broken rule, or nothing.
  [[nodiscard]] const std::string& complaint() const { return complaint_; }

  /// Follows every move.
  void watch_board();
  /// Nothing is left to happen but faults and whims.
  void stood_still(const protocol::Recovery& recovery);
  void ran_too_long();

  // What ranks and the flusher do.
  void admitted(int rank);
  void delivered(int rank, int generation);
  void voted(int rank);
  void checkpoint_returned(int rank, bool is_success);
  void restored(int rank, Word image);
  void flushed(int epoch, int rank, Word image);

  // What mpirun does.
  void heard(int rank, protocol::NoticeKind kind);
  void reported(int rank);
  void decided(const protocol::Recovery& recovery, const std::vector<protocol::Action>& actions);
  void did(Chore chore);

 private:
  void check_commit(int epoch);
  void count_attempts();
  void check_reset();
  void check_completion();
  void check_kill(int rank);
  void check_spawn(int rank);
  [[nodiscard]] bool is_revoked() const { return number(board_.released()) != ledger_.generation; }

  template <typename... Pieces>
  void require(bool holds, int rule, const Pieces&... pieces) {
    if (!holds) [[unlikely]] {
      complain(text("rule ", rule, ": ", pieces...));
    }
  }
  void complain(const std::string& words);

  const Scenario& scenario_;
  const State& state_;
  Ledger& ledger_;
  protocol::Board& board_;
  std::string complaint_;
};

}  // namespace encore::simulation
