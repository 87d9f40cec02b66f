// mpirun's two links to each agent, and when it must take a node for lost. A turn of the loop costs nothing for a
// node that has no news.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/cluster/wire/gate.hpp"
#include "runtime/protocol/cluster/lease.hpp"

namespace encore::cluster {

class Lines {
 public:
  Lines(agent::EventLoop& loop, int nodes, std::chrono::milliseconds node_timeout)
      : terms_{node_timeout}, node_timeout_(node_timeout), ends_(nodes), alarm_(loop, [] {}) {}

  /// A second link for the same purpose is dropped.
  void connect(Gate::Guest guest);
  /// It is dropped if the node has no line.
  void send(int node, const Downward& message);
  void send_to_all(const Downward& message);
  /// The nodes for which receive() and check() are due.
  std::set<int> take_stirred();
  std::optional<Upward> receive(int node);
  /// Answers the node's pings. Call it after receive() has given nothing. Returns why the node is lost, if it is.
  std::optional<std::string> check(int node);
  /// Call it before each wait. The nodes may send more output only if `has_room`.
  void flush(bool has_room);

  /// From the next flush on nothing passes, so the node fences itself and is lost, unless this is undone in time.
  void cut_off(int node, bool is_cut_off);
  void hang_up(int node);
  /// Silence counts from now, or with `is_expected` not at all.
  void forgive_silence(bool is_expected);

  [[nodiscard]] bool is_open(int node) const { return ends_[node].line != nullptr; }
  [[nodiscard]] std::string own_address(int node) const;

 private:
  struct End {
    std::unique_ptr<Link> line;
    std::unique_ptr<Link> pulse;
    std::optional<agent::Clock::time_point> last_ping;
    Heard taken;
    Heard told;
    bool must_pause = false;
    bool is_paused = false;
    bool is_gone = false;
  };

  void echo(int node);
  void set_last_ping(int node, std::optional<agent::Clock::time_point> time);
  bool flush(int node, bool has_room);

  protocol::LeaseTerms terms_;
  std::chrono::milliseconds node_timeout_;
  std::vector<End> ends_;
  std::set<int> stirred_;
  std::set<int> unflushed_;
  std::set<std::pair<agent::Clock::time_point, int>> last_pings_;
  agent::Timer alarm_;
  bool expects_silence_ = false;
};

}  // namespace encore::cluster
