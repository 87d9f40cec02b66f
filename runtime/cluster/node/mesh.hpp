// An agent's links to other agents. It sends on links that it makes on first use, and receives on those that others
// make. A link that breaks is never made again, since messages may have gone with it: mpirun is told, and sees to it
// that one of the two nodes is lost.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "runtime/cluster/node/uplink.hpp"
#include "runtime/cluster/wire/gate.hpp"

namespace encore::cluster {

class Mesh {
 public:
  Mesh(agent::EventLoop& loop, Uplink& line, Gate& gate, const Invitation& invitation, const Briefing::Tree& tree)
      : loop_(loop), line_(line), gate_(gate), invitation_(invitation), tree_(tree) {}

  void send(int node, std::string_view front, std::string_view rest, Frame::Kind kind);
  [[nodiscard]] bool has_room(int node) const;
  /// Nothing more is sent to that node, or taken from it.
  void shun(int node) { shunned_.insert(node); }

  /// Call it after each wait.
  void receive(const std::function<void(int node, const Frame&)>& take);
  /// Call it before each wait. Returns whether a link has gained room.
  bool flush();

 private:
  void give_up(int node, const std::string& cause);

  agent::EventLoop& loop_;
  Uplink& line_;
  Gate& gate_;
  const Invitation& invitation_;
  const Briefing::Tree& tree_;
  std::map<int, std::unique_ptr<Link>> outward_;
  std::map<int, std::unique_ptr<Link>> inward_;
  std::set<int> shunned_;
};

}  // namespace encore::cluster
