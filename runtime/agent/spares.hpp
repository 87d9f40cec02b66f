// --spares: a node's processes that have been started ahead, and wait in MPI_Init until a rank needs one.
// bootstrap/standby.hpp is their half.
//
// Nobody touches a spare's pipes until it has a rank. So what it has written shows only then, under that rank's name,
// and if it reads its input it waits for that rank's.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/agent/node_plan.hpp"
#include "runtime/agent/rank_process.hpp"
#include "runtime/agent/streams.hpp"
#include "runtime/bootstrap/wire.hpp"

namespace encore::agent {

class Spares {
 public:
  class Host {
   public:
    virtual ~Host() = default;
    /// Starts a process as if for that slot, but with no rank.
    virtual std::unique_ptr<RankProcess> start(int section, int slot, std::vector<std::string> variables,
                                               std::array<int, 3> streams) = 0;
    /// Kills it, and waits for it later.
    virtual void discard(std::unique_ptr<RankProcess> process) = 0;
  };

  Spares(EventLoop& loop, Host& host, Streams& streams, const NodePlan& plan, const runtime::NodeMemory& memory);

  /// Starts those that are missing, and goes on doing so.
  void stock();
  /// Discards them all, for good.
  void close();
  /// Gives the rank's ticket and streams to a spare of its section, and returns that. Null if there is none.
  std::unique_ptr<RankProcess> call_up(const runtime::Ticket& ticket);
  /// Forgets those that have died. Call it after each wait.
  void sweep();
  void signal(int signal) const;
  [[nodiscard]] bool holds(pid_t pid) const;

 private:
  struct Spare {
    int serial = 0;  // stands for the rank in its own ticket
    int section = 0;
    std::unique_ptr<RankProcess> process;
    Descriptor input;
    OutputEnds output;
    bool is_waiting = false;
    bool has_hung_up = false;
  };

  struct Line {
    std::optional<control::Channel> channel;
    std::optional<Watch> watch;
    std::optional<int> serial;  // once it has said hello
  };

  struct Supply {
    int deaths = 0;  // since a spare was last used
    bool has_failed = false;
  };

  void refill();
  std::list<Spare>::iterator choose(const runtime::Ticket& ticket);
  void start(int section, int slot);
  void accept();
  void serve(Line& line);
  void greet(Line& line, const control::Frame& hello);
  void hang_up(int serial);
  void mourn(const Spare& spare, Ending ending);
  void give_up(int section, const std::string& cause);

  EventLoop& loop_;
  Host& host_;
  Streams& streams_;
  const NodePlan& plan_;
  const runtime::NodeMemory& memory_;
  control::Listener listener_;
  Watch listener_watch_;
  Timer refill_;
  std::list<Spare> spares_;  // oldest first
  std::list<Line> lines_;
  std::map<int, runtime::Ticket> promised_;  // by serial, to those that were called up while they loaded
  std::vector<Supply> supplies_;             // by section
  int next_serial_ = 0;
  bool was_recovering_ = false;
  bool is_closed_ = false;
};

}  // namespace encore::agent
