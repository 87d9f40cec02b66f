// mpirun around the real Chair and Recovery. It follows Coordinator, and Cluster, Lines and Errands of
// runtime/cluster/head.
#pragma once

#include <set>
#include <vector>

#include "runtime/protocol/cluster/chair.hpp"
#include "runtime/protocol/recovery.hpp"
#include "tests/simulation/nodes/network.hpp"

namespace encore::simulation::nodes {

class Head final : public Station, private protocol::Chair::Port, private protocol::Supervisor {
 public:
  explicit Head(World& world);

  [[nodiscard]] bool has_launched() const { return has_launched_; }
  [[nodiscard]] const protocol::Chair& chair() const { return chair_; }
  [[nodiscard]] const protocol::Recovery& recovery() const { return recovery_; }

 private:
  struct Line {
    Time last_ping{};
    std::uint64_t events = 0;
  };

  void turn(const std::vector<Letter>& letters) override;
  void feel_pulse(const Letter& letter) override;
  void note_ping(int node);
  void take(int node, const Message& message);
  void take_event(int node);
  void lose(int node);
  void follow_chair();
  void advance_load();
  void launch();
  void decide();
  void fall_back();
  void carry_out(const protocol::Action& action);
  void spawn(int rank);
  void tell(int node, Message message);
  [[nodiscard]] bool is_open(int node) const { return !chair_.roster().is_lost(node); }
  [[nodiscard]] bool is_overdue(int node) const;

  void send(int node, const protocol::Bulletin& bulletin) override;
  [[nodiscard]] bool covers(const protocol::Roster& then, const protocol::Roster& now) const override;

  void connected(int rank, bool was_revoked) override { recovery_.connected(rank, was_revoked); }
  void notified(int rank, const protocol::Notice& notice) override;
  void ended(int rank, protocol::Ending ending) override;

  protocol::Recovery recovery_;
  protocol::Chair chair_;
  std::vector<Line> lines_;
  std::set<int> silent_;
  std::set<int> unacknowledged_;
  std::uint64_t task_ = 0;  // the last that was sent
  bool has_launched_ = false;
  bool has_news_ = false;

  bool is_falling_back_ = false;
  bool is_loading_;
  bool is_errand_out_ = false;
  bool is_upset_ = false;
  std::set<int> awaited_;
};

}  // namespace encore::simulation::nodes
