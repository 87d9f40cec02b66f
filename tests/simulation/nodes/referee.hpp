// Sees all that happens in a job on several nodes, and throws Foul when a rule is broken. It keeps books of its own,
// and asks the real code only what that has decided.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "runtime/protocol/cluster/chair.hpp"
#include "runtime/protocol/recovery.hpp"
#include "support/text.hpp"
#include "tests/simulation/nodes/process.hpp"

namespace encore::simulation::nodes {

using Checkpoint = protocol::Chair::Checkpoint;

struct Foul : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Snapshot {
  Epoch epoch{};
  std::vector<std::string> images;  // by rank
};

class Referee {
 public:
  explicit Referee(World& world);

  // The ranks.

  void started(const Process& process);
  void told(const Process& process, protocol::NoticeKind kind);
  void entered_loop(const Process& process, Epoch epoch, const std::string& image);
  void addressed(const Process& sender, int peer, int place, const std::string& card) const;
  void voted(const Process& process, bool objects, std::string image);
  void checkpoint_returned(const Process& process, protocol::CommitOutcome outcome);
  void died(const Process& process, protocol::Ending ending);
  void agent_died() { has_any_death_ = true; }

  /// The agent has done something that no rank may be looking at.
  void disturbed(const Agent& agent, const char* deed) const;

  // mpirun.

  /// Call it after each event of the Chair. `task` is the last that was sent.
  void watch_chair(std::uint64_t task);
  void losing(int node);
  void ran_out_of_room() { is_out_of_room_ = true; }
  void went_to_disk();
  void heard(protocol::NoticeKind kind);
  void reported(int rank, protocol::Ending ending);
  void decided(const std::vector<protocol::Action>& actions);
  /// Returns the serial of the new process.
  int ordered_process(int rank, int node);
  void job_ended();

  [[nodiscard]] const Snapshot& committed() const { return committed_; }
  /// When a rank last came out of a checkpoint or a recovery.
  [[nodiscard]] Time last_return() const { return last_return_; }

 private:
  struct Birth {
    Generation generation{};
    int node = 0;
  };

  struct Record {
    std::vector<Birth> births;  // by serial, from 1
    Attempt attempt{};          // of its last vote
    bool objects = false;
    std::string image;
    bool is_running = false;  // in the loop, and not parked
    bool is_finalizing = false;
    bool is_doomed = false;
    int born_after_attempts = -1;
  };

  template <typename... Pieces>
  static void require(bool holds, const char* rule, const Pieces&... pieces) {
    if (!holds) throw Foul(text(rule, ": ", pieces...));
  }

  void stop_running(const Process& process);
  void check_commit(std::uint64_t task);
  void check_protection(std::uint64_t task, const char* deed);
  void check_loss_of_epoch();
  void count_attempts(bool has_revoked);
  void check_ending();
  void check_action(const protocol::Action& action);

  World& world_;
  std::vector<Record> records_;  // by rank
  std::map<Generation, int> running_;
  Generation generation_{};
  bool is_revoked_ = false;
  bool is_complete_ = false;
  bool has_failed_ = false;
  bool has_late_death_ = false;
  bool is_out_of_room_ = false;
  Time last_return_{};

  Snapshot committed_;
  std::map<Attempt, bool> outcomes_;  // whether each has committed, once anyone knows
  Checkpoint checkpoint_ = Checkpoint::whole;
  int losses_covered_ = 0;  // how many more working nodes the epoch must survive

  // Rule 19: a first Stages call counts for all deaths after it, unless its node takes the notice to the grave.
  std::set<int> witnesses_;
  bool has_any_death_ = false;
  bool has_heard_resilient_ = false;

  // Rule 18 leaves open which deaths are simultaneous, so these are bounds.
  int fewest_attempts_ = 0;
  int most_attempts_ = 0;
  int all_attempts_ = 0;
  Epoch counted_epoch_{};
  bool has_possible_attempt_ = false;
  bool has_certain_attempt_ = false;
};

}  // namespace encore::simulation::nodes
