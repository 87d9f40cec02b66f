#include "tests/simulation/nodes/process.hpp"

#include <csignal>

#include "tests/simulation/nodes/world.hpp"

namespace encore::simulation::nodes {

using protocol::CommitOutcome;
using protocol::NoticeKind;

Process::Process(World& world, Agent& agent, int rank, int serial)
    : world_(world), agent_(agent), board_(agent.board()), rank_(rank), serial_(serial) {}

void Process::wake(Time time) {
  if (!is_alive() || std::exchange(is_woken_, true)) return;
  world_.timeline.at(time + world_.timeline.lag(20 + rank_), [this] {
    is_woken_ = false;
    if (advance()) wake(world_.timeline.now());
  });
}

void Process::take_seat(Generation generation, bool joins_recovery) {
  if (!is_alive()) return;
  generation_ = generation;
  must_join_ = joins_recovery;
  step_ = Step::initialize;
}

void Process::die(protocol::Ending ending) {
  if (!is_alive()) return;
  step_ = Step::gone;
  world_.note("rank ", rank_, ' ', protocol::describe(ending));
  world_.referee.died(*this, ending);
  world_.timeline.at(world_.timeline.now() + world_.timeline.lag(40 + rank_), [this, ending] {
    agent_.hear(Ended{rank_, ending});
  });
}

bool Process::go(Step step) {
  step_ = step;
  return true;
}

void Process::tell(NoticeKind kind, std::string text) {
  Notified event{rank_, {kind, kind == NoticeKind::aborting ? 1 : 0, std::move(text)}};
  if (world_.is_traced) world_.note(name_station(agent_.node()), " is sent ", describe(event));
  world_.referee.told(*this, kind);
  agent_.hear(std::move(event));
}

bool Process::advance() {
  switch (step_) {
    case Step::hello: agent_.hear(Connected{rank_}); return go(Step::await_seat);
    case Step::initialize: return initialize();
    case Step::prologue: return run_prologue();
    case Step::end_prologue: return end_prologue();
    case Step::iterate: return iterate();
    case Step::send: return send();
    case Step::receive: return receive();
    case Step::stage: return stage();
    case Step::vote: return vote();
    case Step::tell_voted: tell(NoticeKind::voted); return go(Step::await_verdict);
    case Step::await_verdict: return await_verdict();
    case Step::react: return react();
    case Step::park:
      last_release_ = board_.released();
      tell(NoticeKind::parked);
      return go(Step::await_release);
    case Step::await_release: return await_release();
    case Step::resume: verdict_ = board_.commit().verdict(); return enter_loop();
    case Step::finalize: tell(NoticeKind::finalizing); return go(Step::await_completion);
    case Step::await_completion: return await_completion();
    default: return false;
  }
}

bool Process::initialize() {
  verdict_ = board_.commit().verdict();
  if (serial_ > 1 || world_.scenario.has_first_cards) tell(NoticeKind::card, World::card_of(serial_));
  return go(Step::prologue);
}

bool Process::run_prologue() {
  if (world_.scenario.prologue == Scenario::Prologue::communicates) {
    tell(NoticeKind::prologue_communicated, "MPI_Barrier");
    if (must_join_ || is_revoked()) return go(Step::await_kill);
  }
  if (world_.scenario.prologue == Scenario::Prologue::protects) tell(NoticeKind::prologue_protected, "data");
  return go(Step::end_prologue);
}

bool Process::end_prologue() {
  tell(NoticeKind::resilient);
  if (must_join_) return go(Step::park);
  tell(NoticeKind::entered_loop);
  return enter_loop();
}

bool Process::enter_loop() {
  must_join_ = knows_of_fault_ = false;
  checkpoints_ = balance_ = 0;
  agent_.shelf(rank_).rewind(epoch());
  world_.referee.entered_loop(*this, epoch(), agent_.shelf(rank_).bytes(epoch()));
  return go(Step::iterate);
}

bool Process::iterate() {
  if (number(epoch()) == world_.scenario.epochs) return go(Step::finalize);
  if (epoch() >= world_.epochs_allowed) return notice_fault();
  if (world_.take_whim(24)) return go(Step::park);
  return go(world_.scenario.exchanges ? Step::send : Step::stage);
}

bool Process::send() {
  if (notice_fault()) return true;
  const int peer = rank_ + 1;
  if (peer == world_.ranks()) return go(Step::receive);
  const int place = agent_.place_of(peer);
  const std::string& card = agent_.card_of(peer);
  if (place != agent_.node() && card.empty()) return false;
  world_.referee.addressed(*this, peer, place, card);
  world_.send(peer, generation_);
  ++balance_;
  return go(Step::receive);
}

bool Process::receive() {
  if (notice_fault()) return true;
  if (rank_ == 0) return go(Step::stage);
  if (!world_.receive(rank_, generation_)) return false;
  --balance_;
  return go(Step::stage);
}

bool Process::stage() {
  if (notice_fault()) return true;
  ++checkpoints_;
  objects_ = world_.take_whim(24);
  const Scenario::Data data = world_.scenario.data;
  if (!objects_ && (data == Scenario::Data::always || (data == Scenario::Data::sometimes && world_.dice.one_in(2)))) {
    std::string image = text("rank ", rank_, ", generation ", generation_, ", checkpoint ", checkpoints_);
    image.resize(world_.scenario.is_erratic ? 40 + world_.dice.below(24) : 64, '.');
    agent_.shelf(rank_).stage(epoch(), std::move(image));
  }
  return go(Step::vote);
}

bool Process::vote() {
  if (verdict_.generation() != generation_) return notice_fault();
  world_.referee.voted(*this, objects_, agent_.shelf(rank_).bytes(successor(epoch())));
  const bool is_last = board_.commit().vote({objects_, std::exchange(balance_, 0)}, agent_.residents());
  return go(is_last ? Step::tell_voted : Step::await_verdict);
}

bool Process::await_verdict() {
  const protocol::Verdict now = board_.commit().verdict();
  if (now == verdict_) return false;
  const CommitOutcome outcome = protocol::CommitWords::outcome(std::exchange(verdict_, now), now);
  world_.referee.checkpoint_returned(*this, outcome);
  if (outcome == CommitOutcome::revoked) return notice_fault();
  if (outcome == CommitOutcome::refused) agent_.shelf(rank_).rewind(epoch());
  return go(Step::iterate);
}

/// Returns whether there is one.
bool Process::notice_fault() {
  if (!is_revoked()) return false;
  knows_of_fault_ = true;
  tell(NoticeKind::noticed_fault);
  return go(Step::react);
}

/// A survivor may do anything, since it has computed on garbage.
bool Process::react() {
  if (!world_.take_whim(6)) return go(Step::park);
  const int choice = world_.dice.below(4);
  if (choice == 0) return go(Step::finalize);
  if (choice == 1) tell(NoticeKind::aborting);
  die(choice == 2 ? protocol::Ending{.signal = SIGSEGV} : protocol::Ending{.code = 1});
  return false;
}

bool Process::await_release() {
  if (is_parked()) return false;
  generation_ = board_.released();
  return go(is_revoked() ? Step::park : Step::resume);
}

bool Process::await_completion() {
  if (board_.is_complete()) {
    die({});
  } else if (is_revoked() && !std::exchange(knows_of_fault_, true)) {
    tell(NoticeKind::noticed_fault);
  }
  return false;
}

}  // namespace encore::simulation::nodes
