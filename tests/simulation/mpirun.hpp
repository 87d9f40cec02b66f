// The model of mpirun: Coordinator::step() with the agent's sockets and processes, and the injector.
#pragma once

#include <string>
#include <vector>

#include "tests/simulation/move.hpp"
#include "tests/simulation/referee.hpp"

namespace encore::simulation {

class ModelMpirun {
 public:
  ModelMpirun(const Scenario& scenario, State& state, Referee& referee)
      : scenario_(scenario),
        state_(state),
        self_(state.mpirun),
        board_(state.memory.board),
        referee_(referee),
        recovery_(scenario.ranks, scenario.policy) {}

  protocol::Recovery& recovery() { return recovery_; }
  /// The last line that it has printed since the last call, if any.
  std::string take_line() { return std::exchange(last_line_, {}); }

  void list_moves(std::vector<Move>& moves) const;
  void make(Move move);

 private:
  void list_reports(std::vector<Move>& moves) const;
  void hear(int rank);
  void report(unsigned deaths);
  void expect_death(int rank);
  void decide();
  void act();

  const Scenario& scenario_;
  State& state_;
  Mpirun& self_;
  protocol::Board& board_;
  Referee& referee_;
  protocol::Recovery recovery_;
  std::string last_line_;
};

}  // namespace encore::simulation
