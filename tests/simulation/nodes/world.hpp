// One simulated job on several nodes, with all that takes part in it.
#pragma once

#include <cstdio>
#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "runtime/protocol/cluster/lease.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "tests/simulation/nodes/agent.hpp"
#include "tests/simulation/nodes/head.hpp"
#include "tests/simulation/nodes/referee.hpp"

namespace encore::simulation::nodes {

/// How often each kind of thing has happened.
using Counts = std::map<std::string, std::uint64_t>;

class World {
 public:
  World(Scenario plan, Dice& its_dice, bool traces) : scenario(std::move(plan)), dice(its_dice), is_traced(traces) {
    for (int node = 0; node < nodes(); ++node) agents.emplace_back(*this, node);
    disk.images.resize(ranks());
    if (!scenario.resumes) return;
    disk.epoch = Epoch{1};
    for (int rank = 0; rank < ranks(); ++rank) disk.images[rank] = text("rank ", rank, " of an earlier job");
  }

  [[nodiscard]] int ranks() const { return scenario.layout->ranks(); }
  [[nodiscard]] int nodes() const { return scenario.layout->nodes(); }

  template <typename... Pieces>
  void note(const Pieces&... pieces) const {
    if (is_traced)
      std::printf("%13.6f ms  %s\n", static_cast<double>(timeline.now().count()) / 1e6, text(pieces...).c_str());
  }
  void count(const char* what) { ++counts[what]; }

  /// Says yes once in so many times, while the scenario has whims left.
  bool take_whim(int chances) {
    if (whims_ == scenario.whims || !dice.one_in(chances)) return false;
    ++whims_;
    count("whims");
    return true;
  }

  Process& start_process(Agent& agent, int rank, int serial) {
    Process& process = processes_.emplace_back(*this, agent, rank, serial);
    note(name_station(agent.node()), " starts process ", serial, " of rank ", rank);
    referee.started(process);
    return *(newest[rank] = &process);
  }

  /// As long as a real one for TCP.
  static std::string card_of(int serial) { return text("the address of process ", serial); }

  // The ranks' own messages. The transport holds those of a later generation, and drops those of an earlier one.

  void send(int rank, Generation generation) {
    ++messages_[{rank, generation}];
    if (newest[rank] != nullptr) newest[rank]->wake(timeline.now());
  }
  bool receive(int rank, Generation generation) {
    int& waiting = messages_[{rank, generation}];
    if (waiting == 0) return false;
    --waiting;
    return true;
  }

  const Scenario scenario;
  Dice& dice;
  const bool is_traced;
  const protocol::LeaseTerms lease{scenario.node_timeout};
  Timeline timeline{dice, scenario.is_erratic};
  Network network{timeline, scenario.costs};
  Referee referee{*this};
  Head head{*this};
  std::deque<Agent> agents;
  std::vector<Process*> newest = std::vector<Process*>(ranks());  // by rank
  Snapshot disk;
  Epoch epochs_allowed{scenario.epochs};  // ranks wait in a communicating call before they attempt a later one
  Counts counts;

 private:
  std::deque<Process> processes_;
  std::map<std::pair<int, Generation>, int> messages_;
  int whims_ = 0;
};

}  // namespace encore::simulation::nodes
