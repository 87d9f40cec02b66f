#include "tests/simulation/ranks.hpp"

#include "tests/simulation/stand_ins.hpp"

namespace encore::simulation {

using protocol::CommitOutcome;
using protocol::NoticeKind;

ModelRank::ModelRank(const Scenario& scenario, State& state, Referee& referee, int rank)
    : scenario_(scenario),
      memory_(state.memory),
      board_(state.memory.board),
      self_(state.processes[rank]),
      slot_(state.slots[rank]),
      referee_(referee),
      store_(store::Catalog(Descriptor()), rank, buffer_files(rank)),
      rank_(rank) {}

void ModelRank::list_moves(std::vector<Move>& moves) const {
  if (self_.step == Step::gone) return;
  const auto offer = [&](MoveKind kind, bool is_possible = true) {
    if (is_possible) moves.push_back({kind, rank_});
  };
  offer(MoveKind::run, !is_waiting());
  offer(MoveKind::land, slot_.is_doomed || slot_.is_injected);
  offer(MoveKind::die);
  if (self_.step == Step::receive) {
    offer(MoveKind::heed, is_revoked());
    offer(MoveKind::leave_message, !self_.is_in_prologue && self_.unreceived == 1 && epoch() < Epoch{scenario_.epochs});
  } else if (self_.step == Step::enter_checkpoint) {
    offer(MoveKind::object);
    offer(MoveKind::keep_image, scenario_.saves_data);
    offer(MoveKind::roll_back);
    offer(MoveKind::abort);
  } else if (self_.step == Step::tell_finalizing) {
    offer(MoveKind::roll_back);
  } else if (self_.step == Step::load_release && self_.knows_of_fault) {
    for (const MoveKind kind : {MoveKind::abort, MoveKind::exit, MoveKind::crash, MoveKind::finalize}) offer(kind);
  }
}

// A round of a wait loop that finds nothing changes nothing, so it is no step.
bool ModelRank::is_waiting() const {
  switch (self_.step) {
    case Step::await_welcome:
    case Step::sleep: return true;
    case Step::receive: return memory_.inboxes[rank_].empty();
    case Step::await_verdict: return board_.commit().verdict() == self_.verdict && !is_revoked();
    case Step::await_news: return !is_revoked();
    case Step::await_release: return number(board_.released()) == self_.last_release;
    case Step::await_completion: return !board_.is_complete() && (self_.knows_of_fault || !is_revoked());
    default: return false;
  }
}

void ModelRank::make(MoveKind kind) {
  const auto next = [&] {
    switch (kind) {
      case MoveKind::heed: return meet_news();
      case MoveKind::land:
      case MoveKind::die: return end(Fate::killed);
      case MoveKind::roll_back: return Step::load_release;
      case MoveKind::object:
      case MoveKind::keep_image: return enter_checkpoint(kind);
      case MoveKind::leave_message: return end_exchange();
      case MoveKind::abort: return tell(NoticeKind::aborting, Step::exit_with_failure);
      case MoveKind::exit: return end(Fate::failed);
      case MoveKind::crash: return end(Fate::crashed);
      case MoveKind::finalize: self_.is_finalizing = true; return tell(NoticeKind::finalizing, Step::await_completion);
      default: return run();
    }
  };
  self_.step = next();
}

Step ModelRank::run() {
  const Step again = self_.step;
  switch (self_.step) {
    // MPI_Init and the prologue.
    case Step::say_hello: slot_.has_hello = true; return Step::await_welcome;
    case Step::load_first_verdict:
      self_.verdict = board_.commit().verdict();
      return !self_.must_join && has_past() ? Step::rewind_at_start : begin_prologue();
    case Step::rewind_at_start: return rewind() ? begin_prologue() : again;
    case Step::tell_communicated: return tell(NoticeKind::prologue_communicated, Step::enter_exchange);
    case Step::tell_resilient:
      return tell(NoticeKind::resilient,
                  scenario_.prologue == Prologue::protects ? Step::tell_protected : end_prologue());
    case Step::tell_protected: return tell(NoticeKind::prologue_protected, end_prologue());
    case Step::tell_entered: return tell(NoticeKind::entered_loop, has_past() ? Step::restore : begin_iteration());

    // The loop.
    case Step::restore: return restore();
    case Step::enter_exchange:
      if (self_.must_join || is_revoked()) return meet_news();
      referee_.admitted(rank_);
      return rank_ + 1 < scenario_.ranks ? Step::send : send();
    case Step::send: return send();
    case Step::receive: return receive();
    case Step::enter_checkpoint: return enter_checkpoint(MoveKind::run);
    case Step::stage: return stage();
    case Step::vote: return vote();
    case Step::decide: return step_in([&] { board_.commit().decide(self_.verdict); }) ? Step::await_verdict : again;
    case Step::await_verdict: return learn_verdict();
    case Step::await_news: return end_checkpoint(false, meet_news());
    case Step::drop_staged: return rewind() ? end_checkpoint(false, begin_iteration()) : again;
    case Step::tell_noticed:
      self_.knows_of_fault = true;
      return tell(NoticeKind::noticed_fault, self_.is_finalizing ? Step::await_completion : Step::load_release);

    // Participant::recover(). What it overwrites is forgotten early, so that fewer states differ.
    case Step::load_release:
      self_ = {.verdict = {},
               .journal = {},
               .last_release = static_cast<std::uint8_t>(board_.released()),
               .is_in_prologue = false,
               .has_changed_first_data = self_.has_changed_first_data};
      return Step::tell_parked;
    case Step::tell_parked: return tell(NoticeKind::parked, Step::await_release);
    case Step::await_release: self_.last_release = 0; return Step::load_generation;
    case Step::load_generation: self_.generation = number(board_.released()); return Step::check_news;
    case Step::check_news: return is_revoked() ? Step::load_release : Step::load_verdict;
    case Step::load_verdict: self_.verdict = board_.commit().verdict(); return Step::restore;

    // The end.
    case Step::tell_finalizing: self_.is_finalizing = true; return tell(NoticeKind::finalizing, Step::await_completion);
    case Step::await_completion: return board_.is_complete() ? end(Fate::succeeded) : meet_news();
    case Step::exit_with_failure: return end(Fate::failed);
    case Step::await_welcome:
    case Step::sleep:
    case Step::gone: break;
  }
  return again;
}

Step ModelRank::begin_prologue() {
  return scenario_.prologue == Prologue::communicates ? Step::tell_communicated : Step::tell_resilient;
}

Step ModelRank::end_prologue() {
  self_.is_in_prologue = false;
  return self_.must_join ? Step::load_release : Step::tell_entered;
}

Step ModelRank::restore() {
  Word image;
  const bool is_done = step_in([&] {
    store_.rewind(epoch());
    const std::span<const std::byte> bytes = store_.image(epoch());
    if (!bytes.empty()) image = Word(reinterpret_cast<const Image*>(bytes.data())->load());
  });
  if (!is_done) return Step::restore;
  referee_.restored(rank_, image);
  return begin_iteration();
}

Step ModelRank::begin_iteration() {
  self_.has_changed_first_data = scenario_.prologue == Prologue::protects;
  return scenario_.exchanges ? Step::enter_exchange : end_exchange();
}

// Ranks form a chain, not a ring, so that their balances differ from zero.
Step ModelRank::send() {
  if (rank_ + 1 < scenario_.ranks) {
    memory_.inboxes[rank_ + 1].push(self_.generation);
    ++self_.balance;
  }
  if (rank_ == 0) return end_exchange();
  ++self_.unreceived;
  return Step::receive;
}

Step ModelRank::receive() {
  referee_.delivered(rank_, memory_.inboxes[rank_].pop());
  --self_.balance;
  return --self_.unreceived == 0 ? end_exchange() : Step::receive;
}

Step ModelRank::end_exchange() {
  if (self_.is_in_prologue) return Step::tell_resilient;
  return epoch() < Epoch{scenario_.epochs} ? Step::enter_checkpoint : Step::tell_finalizing;
}

Step ModelRank::enter_checkpoint(MoveKind manner) {
  if (is_revoked()) return meet_news();
  referee_.admitted(rank_);
  ++self_.checkpoints;
  self_.objects = manner == MoveKind::object;
  self_.stages_image = manner == MoveKind::run && scenario_.saves_data;
  return self_.stages_image ? Step::stage : Step::vote;
}

Step ModelRank::stage() {
  const bool is_done = step_in([&] {
    const std::span<std::byte> room = store_.begin(epoch(), sizeof(Image), {});
    reinterpret_cast<Image*>(room.data())->store(attempt_of(self_).bits());
    store_.stage(epoch());
  });
  return is_done ? Step::vote : Step::stage;
}

Step ModelRank::vote() {
  if (number(self_.verdict.generation()) != self_.generation) return Step::await_news;
  bool is_last = false;
  if (!step_in([&] { is_last = board_.commit().vote({self_.objects, self_.balance}, scenario_.ranks); })) {
    return Step::vote;
  }
  self_.balance = 0;
  referee_.voted(rank_);
  return is_last ? Step::decide : Step::await_verdict;
}

Step ModelRank::learn_verdict() {
  const protocol::Verdict now = board_.commit().verdict();
  switch (protocol::CommitWords::outcome(std::exchange(self_.verdict, now), now)) {
    case CommitOutcome::committed: return end_checkpoint(true, begin_iteration());
    case CommitOutcome::refused:
      return self_.stages_image ? Step::drop_staged : end_checkpoint(false, begin_iteration());
    case CommitOutcome::revoked: return Step::await_news;
    case CommitOutcome::undecided: break;  // the news has ended the wait
  }
  return end_checkpoint(false, meet_news());
}

Step ModelRank::end_checkpoint(bool is_success, Step next) {
  referee_.checkpoint_returned(rank_, is_success);
  self_.objects = self_.stages_image = false;
  return next;
}

Step ModelRank::meet_news() { return self_.is_in_prologue ? Step::sleep : Step::tell_noticed; }

Step ModelRank::tell(NoticeKind kind, Step next) {
  slot_.socket.push(kind);
  return next;
}

Step ModelRank::end(Fate fate) {
  self_ = {};
  slot_.fate = fate;
  return Step::gone;
}

template <typename Call>
bool ModelRank::step_in(Call call) {
  return step_through(self_.journal, call, std::as_bytes(std::span(&memory_.catalog.shelves[rank_], 1)));
}

bool ModelRank::rewind() {
  return step_in([&] { store_.rewind(epoch()); });
}

}  // namespace encore::simulation
