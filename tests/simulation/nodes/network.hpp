// mpirun and the agents as stations, which work in turns, and the connections between them. A connection keeps its
// order and holds its letters while it is cut, as TCP does.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "runtime/protocol/cluster/bulletin.hpp"
#include "runtime/protocol/ending.hpp"
#include "runtime/protocol/notice.hpp"
#include "tests/simulation/nodes/timeline.hpp"

namespace encore::simulation::nodes {

inline constexpr int mpirun = protocol::Roster::coordinator;

// These follow runtime/cluster/wire/messages.hpp.

struct Connected {
  int rank = 0;
  bool was_revoked = false;
};
struct Notified {
  int rank = 0;
  protocol::Notice notice{};
};
struct Ended {
  int rank = 0;
  protocol::Ending ending;
};
struct Heard {
  std::uint64_t events = 0;
};
struct Order {
  int rank = 0;
  int spawns = 0;  // which process of the rank, from 1; 0 is to kill it
};
struct Load {
  Epoch epoch{};
};
struct Loaded {};
struct Parcel {
  std::string bytes;
};
struct Ping {
  Time sent{};
};
struct Closed {};

using Message = std::variant<protocol::Bulletin, protocol::Answer, Connected, Notified, Ended, Heard, Order, Load,
                             Loaded, Parcel, Ping, Closed>;

/// Calls the function that fits the message.
template <typename... Takers>
struct Sorter : Takers... {
  using Takers::operator()...;
};
template <typename... Takers>
Sorter(Takers...) -> Sorter<Takers...>;

std::string describe(const Message& message);
std::string name_station(int station);

struct Letter {
  int from = 0;
  int to = 0;
  Message message;
  bool is_pulse = false;  // those have connections and threads of their own
};

/// Nothing passes from one of `from` to one of `to`.
struct Cut {
  static constexpr Time for_ever = Time::max();

  std::set<int> from;
  std::set<int> to;
  Time until = for_ever;
};

class Station;

class Network {
 public:
  Network(Timeline& timeline, const Costs& costs) : timeline_(timeline), costs_(costs) {}

  void attach(int id, Station& station) { stations_[id] = &station; }
  void post(Letter letter, Time departure);
  void cut(Cut cut) { cuts_.push_back(std::move(cut)); }
  /// Each connection from that station loses the last of its letters under way, as many as the dice say.
  void lose_tails(int from, Dice& dice);

 private:
  struct Connection {
    std::list<Letter> letters;
    Time last_arrival{};
  };

  void deliver(Connection& connection, Timeline::Kind kind);

  Timeline& timeline_;
  const Costs& costs_;
  std::map<int, Station*> stations_;
  std::map<std::tuple<int, int, bool>, Connection> connections_;
  std::vector<Cut> cuts_;
};

class World;

/// Like the real loops, a turn takes all that has come, and what it sends leaves at its end.
class Station {
 public:
  Station(World& world, int id);
  Station(const Station&) = delete;
  Station& operator=(const Station&) = delete;
  virtual ~Station() = default;

  void arrive(Letter letter);
  /// Asks for a turn.
  void wake();

 protected:
  virtual void turn(const std::vector<Letter>& letters) = 0;
  virtual void feel_pulse(const Letter& letter) = 0;

  void post(int to, Message message) { outbox_.push_back({id_, to, std::move(message)}); }
  void post_pulse(int to, Message message);
  /// Within a turn: pays for a message from or to a rank.
  void spend_message();
  /// Within a turn: the time that it has got to.
  Time clock();

  World& world_;
  int id_;

 private:
  void take_turn();
  void pay_for(const Message& message);

  std::vector<Letter> inbox_;
  std::vector<Letter> outbox_;
  Time busy_until_{};
  bool is_woken_ = false;
};

}  // namespace encore::simulation::nodes
