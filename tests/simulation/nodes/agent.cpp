#include "tests/simulation/nodes/agent.hpp"

#include <csignal>
#include <span>

#include "tests/simulation/nodes/world.hpp"

namespace encore::simulation::nodes {

Agent::Agent(World& world, int node)
    : Station(world, node),
      delegate_(world.scenario.layout, node, *this, *this),
      vault_(store::Vault::create(world.scenario.redundancy, node, *this)),
      places_(world.scenario.layout) {
  for (const int rank : places_.ranks_on(node)) slots_[rank];
  residents_ = static_cast<int>(slots_.size());
  renew_lease({});
  world.timeline.at(
      world.lease.ping_period() * node / world.nodes(), [this] { ping(); }, Timeline::Kind::background);
}

void Agent::die(bool closes_line) {
  if (!std::exchange(is_alive_, false)) return;
  world_.note(name_station(id_), closes_line ? " loses its agent" : " loses its power");
  world_.referee.agent_died();
  for (const auto& [rank, slot] : slots_) {
    if (slot.process != nullptr) slot.process->die({.signal = SIGKILL});
  }
  world_.network.lose_tails(id_, world_.dice);
  if (closes_line) world_.network.post({id_, mpirun, Closed{}}, world_.timeline.now());
}

void Agent::hear(Message event) {
  unread_.push_back(std::move(event));
  wake();
}

std::vector<const Process*> Agent::processes() const {
  std::vector<const Process*> living;
  for (const auto& [rank, slot] : slots_) {
    if (slot.process != nullptr && slot.process->is_alive()) living.push_back(slot.process);
  }
  return living;
}

void Agent::ping() {
  if (!is_alive_) return;
  const Time now = world_.timeline.now();
  post_pulse(mpirun, Ping{now});
  world_.timeline.at(
      now + world_.lease.ping_period(), [this] { ping(); }, Timeline::Kind::background);
}

void Agent::feel_pulse(const Letter& letter) {
  if (const auto* echo = std::get_if<Ping>(&letter.message)) return renew_lease(echo->sent);
  die(true);
}

void Agent::renew_lease(Time ping_was_sent) {
  fence_ = world_.lease.fence_at(ping_was_sent);
  const auto fence = [this] {
    if (!is_alive_ || fence_ > world_.timeline.now()) return;
    world_.count("fences");
    die(true);
  };
  world_.timeline.at(std::max(fence_, world_.timeline.now()), fence, Timeline::Kind::background);
}

void Agent::turn(const std::vector<Letter>& letters) {
  if (!is_alive_) return;
  for (const Letter& letter : letters) take(letter);
  for (const Message& event : std::exchange(unread_, {})) report(event);
  delegate_.advance();
  if (vault_->advance()) wake();
  delegate_.advance();
}

void Agent::take(const Letter& letter) {
  if (letter.from != mpirun && delegate_.roster().is_lost(letter.from)) return;
  std::visit(Sorter{[&](const protocol::Bulletin& bulletin) { delegate_.read(bulletin); },
                    [&](const protocol::Answer& answer) { delegate_.answered(letter.from, answer); },
                    [&](const Heard& heard) { delegate_.heard(heard.events); },
                    [&](const Order& order) { obey(order); }, [&](const Load& errand) { load(errand.epoch); },
                    [&](const Parcel& parcel) { vault_->receive(letter.from, parcel.bytes); }, [](const auto&) {}},
             letter.message);
}

void Agent::obey(Order order) {
  spend_message();
  Slot& slot = slots_.at(order.rank);
  if (order.spawns != 0) {
    slot.process = &world_.start_process(*this, order.rank, order.spawns);
    slot.process->wake(clock());
  } else if (Process* const victim = slot.process) {
    world_.timeline.at(clock() + world_.timeline.lag(60), [victim] { victim->die({.signal = SIGKILL}); });
  }
}

void Agent::load(Epoch epoch) {
  for (auto& [rank, slot] : slots_) {
    slot.shelf.make_room(world_.disk.images[rank]);
    slot.shelf.install(epoch);
  }
  post(mpirun, Loaded{});
}

void Agent::report(const Message& event) {
  spend_message();
  if (const auto* notice = std::get_if<Notified>(&event)) return delegate_.notified(notice->rank, notice->notice);
  if (const auto* death = std::get_if<Ended>(&event)) return delegate_.ended(death->rank, death->ending);
  Process& process = *slots_.at(std::get<Connected>(event).rank).process;
  delegate_.connected(process.rank(), board_.is_revoked());
  process.take_seat(Generation{board_.news().load()}, board_.is_revoked());
  process.wake(clock());
}

void Agent::post_event(Message event) {
  ++events_;
  post(mpirun, std::move(event));
}

void Agent::follow(const protocol::Bulletin& bulletin) {
  const protocol::Roster& roster = delegate_.roster();
  const std::span<const protocol::Loss> losses = roster.losses();
  for (const protocol::Loss& loss : losses.subspan(std::exchange(losses_followed_, losses.size()))) {
    for (const protocol::Move move : loss.moves) {
      if (move.node == id_) slots_[move.rank];
    }
  }
  task_ = bulletin.question(protocol::Wave::task);
  vault_->follow({task_, bulletin.kept_task, bulletin.kept_losses}, roster);
  if (bulletin.released != board_.released()) {
    world_.referee.disturbed(*this, "reset its transport");
    for (const protocol::Loss& loss : losses.subspan(places_.losses().size())) places_.apply(loss);
    residents_ = static_cast<int>(slots_.size());
  }
  show(bulletin);
}

void Agent::show(const protocol::Bulletin& bulletin) {
  for (const protocol::CardNews& news : bulletin.cards) {
    std::string& card = cards_[news.rank];
    if (!card.empty() && card != news.bytes) world_.referee.disturbed(*this, "changed a card");
    card = news.bytes;
  }
  board_.adopt(bulletin.verdict, bulletin.released);
  if (bulletin.is_complete) board_.complete();
  for (const auto& [rank, slot] : slots_) {
    if (slot.process != nullptr) slot.process->wake(clock());
  }
}

protocol::Sum Agent::begin_ballot(Epoch attempted) {
  protocol::Sum sum{board_.commit().take_votes()};
  for (const auto& [rank, slot] : slots_) sum.has_images |= slot.shelf.in_force(attempted) != nullptr;
  vault_->protect(attempted);
  return sum;
}

store::Vault::Image Agent::image(int rank, Epoch epoch) {
  const Shelf::Buffer* const buffer = shelf(rank).in_force(epoch);
  if (buffer == nullptr) return {};
  return {&buffer->file, buffer->file.bytes.size(), buffer->from};
}

const Descriptor& Agent::room_for(int rank, std::uint64_t bytes) {
  return shelf(rank).make_room(std::string(bytes, '?'));
}

void Agent::send(int node, std::string_view head, std::string_view body) {
  post(node, Parcel{std::string(head).append(body)});
}

}  // namespace encore::simulation::nodes
