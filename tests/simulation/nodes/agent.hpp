// A node's agent around the real Delegate, Vault and Board. It follows Node, Steward and Pulse of runtime/cluster/node.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/protocol/board.hpp"
#include "runtime/protocol/cluster/delegate.hpp"
#include "runtime/store/redundancy/vault.hpp"
#include "tests/simulation/nodes/network.hpp"
#include "tests/simulation/nodes/process.hpp"
#include "tests/simulation/nodes/shelf.hpp"

namespace encore::simulation::nodes {

class Agent final : public Station,
                    private protocol::Delegate::Port,
                    private protocol::Supervisor,
                    private store::Vault::Host {
 public:
  Agent(World& world, int node);

  /// Its ranks die with it. Only a machine that lives on closes the line.
  void die(bool closes_line);
  /// From a rank here: Connected, Notified or Ended.
  void hear(Message event);

  [[nodiscard]] int node() const { return id_; }
  [[nodiscard]] bool is_alive() const { return is_alive_; }
  [[nodiscard]] std::vector<const Process*> processes() const;
  /// Whether its vault has done that task, and had given up none for it before.
  [[nodiscard]] bool has_done(std::uint64_t task) const { return task_ == task && vault_->is_done(); }

  // The memory that it shares with its ranks.

  protocol::Board& board() { return board_; }
  Shelf& shelf(int rank) { return slots_.at(rank).shelf; }
  [[nodiscard]] int residents() const { return residents_; }
  [[nodiscard]] int place_of(int rank) const { return places_.node_of(rank); }
  const std::string& card_of(int rank) { return cards_[rank]; }

 private:
  struct Slot {
    Process* process = nullptr;
    Shelf shelf;
  };

  void turn(const std::vector<Letter>& letters) override;
  void feel_pulse(const Letter& letter) override;
  void ping();
  void renew_lease(Time ping_was_sent);
  void take(const Letter& letter);
  void obey(Order order);
  void load(Epoch epoch);
  void report(const Message& event);
  void show(const protocol::Bulletin& bulletin);

  void send(int child, const protocol::Bulletin& bulletin) override { post(child, bulletin); }
  void send(int parent, const protocol::Answer& answer) override { post(parent, answer); }
  std::uint64_t catch_up() override { return events_; }
  void follow(const protocol::Bulletin& bulletin) override;
  protocol::Sum begin_ballot(Epoch attempted) override;
  void begin_rebuild(Epoch committed) override { vault_->rebuild(committed); }
  [[nodiscard]] bool is_task_done() const override { return vault_->is_done(); }

  void post_event(Message event);
  void connected(int rank, bool was_revoked) override { post_event(Connected{rank, was_revoked}); }
  void notified(int rank, const protocol::Notice& notice) override { post_event(Notified{rank, notice}); }
  void ended(int rank, protocol::Ending ending) override { post_event(Ended{rank, ending}); }

  store::Vault::Image image(int rank, Epoch epoch) override;
  const Descriptor& room_for(int rank, std::uint64_t bytes) override;
  void install(int rank, Epoch epoch) override { shelf(rank).install(epoch); }
  void send(int node, std::string_view head, std::string_view body) override;
  [[nodiscard]] bool has_room(int /*node*/) const override { return true; }

  protocol::Delegate delegate_;
  std::unique_ptr<store::Vault> vault_;
  protocol::Board board_;
  protocol::Roster places_;  // as the ranks see them
  std::map<int, std::string> cards_;
  std::map<int, Slot> slots_;  // by rank
  int residents_ = 0;

  std::vector<Message> unread_;
  std::uint64_t events_ = 0;
  std::uint64_t task_ = 0;
  std::size_t losses_followed_ = 0;
  Time fence_{};
  bool is_alive_ = true;
};

}  // namespace encore::simulation::nodes
