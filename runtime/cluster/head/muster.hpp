// The launch of a job's agents: it has them started, waits until all have joined, and briefs each.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/cluster/head/lines.hpp"
#include "runtime/cluster/recruits.hpp"
#include "runtime/launch/hosts.hpp"

namespace encore::cluster {

/// The most ranks that a node may come to run.
int room_on_a_node(const protocol::Layout& layout);

class Muster {
 public:
  /// `briefing` lacks only what the agents have yet to tell.
  Muster(agent::EventLoop& loop, Lines& lines, Recruits& recruits, const launch::Hosts& hosts,
         const protocol::Roster& roster, const agent::Secret& secret, Briefing briefing);

  /// Call it after each wait, before the lines are read.
  void admit();
  void take(int node, const Greeting& greeting);
  void take(int node, const Ready& /*ready*/) { stages_.at(node) = Stage::ready; }
  /// Why the launch has failed, if it has.
  [[nodiscard]] std::optional<std::string> failure();
  [[nodiscard]] bool is_done() const;

 private:
  enum class Stage : std::uint8_t { waiting, started, joined, ready };

  [[nodiscard]] std::string choose_addresses();
  void recruit_below(int parent);
  void brief_all();
  void find_meshes();
  [[nodiscard]] std::vector<agent::CpuShare> share_cpus(int spare_ranks) const;
  [[nodiscard]] std::string name_latecomers() const;

  Lines& lines_;
  Recruits& recruits_;
  const launch::Hosts& hosts_;
  const protocol::Roster& roster_;
  Briefing briefing_;
  Invitation invitation_;
  Gate gate_;
  agent::Timer limit_;
  std::vector<Stage> stages_;
  std::vector<Greeting> greetings_;
  std::size_t joined_ = 0;
};

}  // namespace encore::cluster
