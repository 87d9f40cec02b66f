#include "tests/simulation/nodes/network.hpp"

#include <algorithm>

#include "runtime/cluster/wire/codec.hpp"
#include "tests/simulation/nodes/stand_ins.hpp"
#include "tests/simulation/nodes/world.hpp"

namespace encore::simulation::nodes {
namespace {

std::string describe_bulletin(const protocol::Bulletin& bulletin) {
  using protocol::Wave;
  constexpr std::array tasks{"none", "ballot", "rebuild"};
  return text("bulletin ", bulletin.serial, " (epoch ", bulletin.verdict.epoch(), ", generation ",
              bulletin.verdict.generation(), bulletin.is_revoked() ? " revoked" : "",
              bulletin.is_complete ? ", complete" : "", ", task ", bulletin.question(Wave::task), ' ',
              tasks[number(bulletin.task)], ", kept ", bulletin.kept_task, ", roll call ",
              bulletin.question(Wave::roll_call), ", sync ", bulletin.question(Wave::sync), ", ",
              bulletin.losses.size(), " losses, ", bulletin.cards.size(), " cards)");
}

std::string describe_notice(const Notified& event) {
  constexpr std::array kinds{"resilient",
                             "prologue_communicated",
                             "prologue_protected",
                             "entered_loop",
                             "noticed_fault",
                             "parked",
                             "needs_restart",
                             "finalizing",
                             "aborting",
                             "tripped",
                             "checkpoint_refused",
                             "stopping",
                             "card",
                             "voted"};
  return text("rank ", event.rank, "'s notice ", kinds.at(number(event.notice.kind)));
}

}  // namespace

std::string describe(const Message& message) {
  constexpr std::array waves{"task", "roll call", "sync"};
  return std::visit(
      Sorter{[](const protocol::Bulletin& bulletin) { return describe_bulletin(bulletin); },
             [&](const protocol::Answer& answer) {
               return text("the answer to ", waves[number(answer.wave)], ' ', answer.question, " after ", answer.losses,
                           " losses");
             },
             [](const Connected& event) { return text("that rank ", event.rank, " has connected"); },
             [](const Notified& event) { return describe_notice(event); },
             [](const Ended& event) { return text("that rank ", event.rank, ' ', protocol::describe(event.ending)); },
             [](const Heard& heard) { return text("that ", heard.events, " events are heard"); },
             [](const Order& order) {
               return text("the order to ", order.spawns ? "start" : "kill", " rank ", order.rank);
             },
             [](const Load& load) { return text("the order to load epoch ", load.epoch); },
             [](const Loaded&) { return text("that the epoch is loaded"); },
             [](const Parcel& parcel) { return text("a parcel of ", parcel.bytes.size(), " bytes"); },
             [](const Ping&) { return text("a ping"); }, [](const Closed&) { return text("the end of the line"); }},
      message);
}

std::string name_station(int station) { return station == mpirun ? "mpirun" : text("node ", station); }

void Network::post(Letter letter, Time departure) {
  Connection& connection = connections_[{letter.from, letter.to, letter.is_pulse}];
  const Time lag = timeline_.lag(1000 + (letter.from * 13 + letter.to) * 2 + (letter.is_pulse ? 1 : 0));
  const auto kind =
      std::holds_alternative<Ping>(letter.message) ? Timeline::Kind::background : Timeline::Kind::activity;
  connection.last_arrival = std::max(connection.last_arrival, departure + costs_.latency + lag);
  connection.letters.push_back(std::move(letter));
  timeline_.at(
      connection.last_arrival, [this, &connection, kind] { deliver(connection, kind); }, kind);
}

void Network::deliver(Connection& connection, Timeline::Kind kind) {
  if (connection.letters.empty()) return;
  const Letter& first = connection.letters.front();
  for (const Cut& cut : cuts_) {
    if (cut.until <= timeline_.now() || !cut.from.contains(first.from) || !cut.to.contains(first.to)) continue;
    if (cut.until != Cut::for_ever)
      timeline_.at(
          cut.until, [this, &connection, kind] { deliver(connection, kind); }, kind);
    return;
  }
  Letter letter = std::move(connection.letters.front());
  connection.letters.pop_front();
  Station& station = *stations_.at(letter.to);
  station.arrive(std::move(letter));
}

void Network::lose_tails(int from, Dice& dice) {
  for (auto& [ends, connection] : connections_) {
    if (std::get<0>(ends) == from)
      connection.letters.resize(dice.below(static_cast<int>(connection.letters.size()) + 1));
  }
}

Station::Station(World& world, int id) : world_(world), id_(id) { world.network.attach(id, *this); }

void Station::arrive(Letter letter) {
  if (letter.is_pulse) return feel_pulse(letter);
  inbox_.push_back(std::move(letter));
  wake();
}

void Station::wake() {
  if (std::exchange(is_woken_, true)) return;
  Timeline& timeline = world_.timeline;
  timeline.at(std::max(timeline.now(), busy_until_) + timeline.lag(id_ - mpirun), [this] { take_turn(); });
}

void Station::take_turn() {
  is_woken_ = false;
  busy_until_ = std::max(busy_until_, world_.timeline.now());
  operations = 0;
  const std::vector<Letter> letters = std::exchange(inbox_, {});
  for (const Letter& letter : letters) {
    pay_for(letter.message);
    if (world_.is_traced)
      world_.note(name_station(id_), " gets from ", name_station(letter.from), ' ', describe(letter.message));
  }
  turn(letters);
  clock();
  for (Letter& letter : std::exchange(outbox_, {})) {
    pay_for(letter.message);
    world_.network.post(std::move(letter), busy_until_);
  }
}

void Station::pay_for(const Message& message) {
  const Costs& costs = world_.scenario.costs;
  busy_until_ += costs.message;
  if (costs.byte == Time{}) return;
  const Unmetered unmetered;
  cluster::codec::Writer writer;
  writer.put(message);
  busy_until_ += costs.byte * std::ssize(std::move(writer).finish());
}

void Station::post_pulse(int to, Message message) {
  const Time now = world_.timeline.now();
  if (id_ == mpirun) busy_until_ = std::max(busy_until_, now) + 2 * world_.scenario.costs.message;  // it has one thread
  world_.network.post({id_, to, std::move(message), true}, now);
}

void Station::spend_message() { busy_until_ += world_.scenario.costs.message; }

Time Station::clock() { return busy_until_ += world_.scenario.costs.operation * std::exchange(operations, 0); }

}  // namespace encore::simulation::nodes
