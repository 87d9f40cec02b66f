#include "tests/simulation/trace.hpp"

#include <cstdio>

#include "tests/simulation/job.hpp"

namespace encore::simulation {
namespace {

const char* words_for(Step step) {
  switch (step) {
    case Step::say_hello: return "calls MPI_Init";
    case Step::await_welcome: return "waits in MPI_Init";
    case Step::load_first_verdict:
    case Step::load_verdict: return "loads the verdict";
    case Step::rewind_at_start:
    case Step::drop_staged: return "drops what was staged";
    case Step::tell_communicated: return "tells that its prologue communicates";
    case Step::tell_resilient: return "tells that it is resilient";
    case Step::tell_protected: return "tells that its prologue protects data";
    case Step::tell_entered: return "tells that it enters the loop";
    case Step::restore: return "restores its image";
    case Step::enter_exchange: return "loads the news before an exchange";
    case Step::send: return "sends";
    case Step::receive: return "receives";
    case Step::enter_checkpoint: return "loads the news before a checkpoint";
    case Step::stage: return "stages its image";
    case Step::vote: return "votes";
    case Step::decide: return "decides the commit";
    case Step::await_verdict: return "waits for the verdict";
    case Step::await_news: return "waits for the news";
    case Step::tell_noticed: return "tells that it has noticed the fault";
    case Step::load_release: return "begins to recover";
    case Step::tell_parked: return "tells that it has parked";
    case Step::await_release: return "waits for the release";
    case Step::load_generation: return "loads the released generation";
    case Step::check_news: return "loads the news after the release";
    case Step::tell_finalizing: return "tells that it finalizes";
    case Step::await_completion: return "waits in MPI_Finalize";
    case Step::exit_with_failure: return "exits with status 1";
    case Step::sleep: return "sleeps in its prologue";
    case Step::gone: break;
  }
  return "has no process";
}

const char* words_for(protocol::NoticeKind kind) {
  using enum protocol::NoticeKind;
  switch (kind) {
    case resilient: return "resilient";
    case prologue_communicated: return "prologue_communicated";
    case prologue_protected: return "prologue_protected";
    case entered_loop: return "entered_loop";
    case noticed_fault: return "noticed_fault";
    case parked: return "parked";
    case finalizing: return "finalizing";
    case aborting: return "aborting";
    default: return "a notice";
  }
}

std::string words_for(Chore chore) {
  switch (chore.kind) {
    case Chore::Kind::revoke: return "revokes";
    case Chore::Kind::reset: return "resets the transport";
    case Chore::Kind::release: return "releases";
    case Chore::Kind::complete: return "completes the job";
    case Chore::Kind::kill: return text("sends SIGKILL to rank ", chore.rank);
    case Chore::Kind::spawn: return text("starts rank ", chore.rank);
    case Chore::Kind::decide: break;
  }
  return "loads the epoch and decides";
}

std::string words_for_report(unsigned deaths) {
  std::string words = "has read all sockets";
  for (int rank = 0; rank < max_ranks; ++rank) {
    if ((deaths >> rank & 1) != 0) words += text(", sees rank ", rank, " dead");
  }
  return words;
}

std::string words_for(const Flusher& flusher, int ranks) {
  if (flusher.epoch == 0) return "loads the epoch";
  if (flusher.next_rank == ranks) return "unpins";
  return text("pins epoch ", flusher.epoch, " and reads rank ", flusher.next_rank);
}

/// A call that takes several steps has them numbered from the second.
std::string access_in(const Journal& journal) {
  return journal.empty() ? "" : text(" (access ", journal.size() + 1, ")");
}

std::string words_for(Move move, const State& state, int ranks) {
  const Process& process = state.processes[move.rank];
  const Slot& slot = state.slots[move.rank];
  const std::string rank = text("rank ", move.rank);
  switch (move.kind) {
    case MoveKind::run: return text(rank, " ", words_for(process.step), access_in(process.journal));
    case MoveKind::heed: return rank + " sees the news in a receive";
    case MoveKind::land: return rank + " dies of mpirun's SIGKILL";
    case MoveKind::flush:
      return text("the flusher ", words_for(state.flusher, ranks), access_in(state.flusher.journal));
    case MoveKind::hear:
      return text("mpirun hears ", slot.has_hello ? "hello" : words_for(slot.socket[0]), " from ", rank);
    case MoveKind::report: return "mpirun " + words_for_report(move.deaths);
    case MoveKind::act: return text("mpirun ", words_for(state.mpirun.chores[0]), access_in(state.mpirun.journal));
    case MoveKind::spare: return text("mpirun finds that ", rank, " has outlived its signal");
    case MoveKind::die: return text("FAULT: ", rank, " is killed from outside");
    case MoveKind::inject: return "FAULT: mpirun injects SIGKILL into " + rank;
    case MoveKind::roll_back: return text("WHIM: ", rank, " rolls back on purpose");
    case MoveKind::object: return text("WHIM: ", rank, " checkpoints with an active request");
    case MoveKind::leave_message: return text("WHIM: ", rank, " leaves a message unreceived");
    case MoveKind::keep_image: return text("WHIM: ", rank, " checkpoints with nothing new");
    case MoveKind::abort: return text("WHIM: ", rank, " calls MPI_Abort");
    case MoveKind::exit: return text("WHIM: ", rank, " exits with status 1");
    case MoveKind::crash: return text("WHIM: ", rank, " crashes");
    case MoveKind::finalize: return text("WHIM: ", rank, " calls MPI_Finalize");
    case MoveKind::tease: return text("WHIM: mpirun injects a signal that ", rank, " handles");
    case MoveKind::wake: break;
  }
  return "WHIM: mpirun wakes for nothing";
}

}  // namespace

std::string describe(const Scenario& scenario) {
  constexpr std::array prologues = {"", ", prologue communicates", ", prologue protects"};
  constexpr std::array modes = {"auto", "stages", "none"};
  return text("ranks ", scenario.ranks, ", epochs ", scenario.epochs, ", faults ", scenario.faults, ", whims ",
              scenario.whims, prologues.at(number(scenario.prologue)), scenario.exchanges ? ", messages" : "",
              scenario.saves_data ? ", data" : "", scenario.flushes ? ", flusher" : "",
              scenario.injects ? ", injector" : "", ", recovery ", modes.at(number(scenario.policy.mode)),
              ", max-restarts ", scenario.policy.max_restarts);
}

void print_trace(const Scenario& scenario, std::span<const Move> schedule) {
  Job job(scenario);
  protocol::Board& board = job.state().memory.board;
  std::printf("%s\n move  epoch generation news released\n", describe(scenario).c_str());
  int count = 0;
  for (const Move move : schedule) {
    const std::string words = words_for(move, job.state(), scenario.ranks);
    job.make(move);
    const protocol::Verdict verdict = board.commit().verdict();
    const std::string line = job.take_line();
    std::printf("%5d %6d %10u %4u %8u  %s%s%s\n", ++count, number(verdict.epoch()), number(verdict.generation()),
                board.news().load(), number(board.released()), words.c_str(), line.empty() ? "" : ": ", line.c_str());
  }
  for (int rank = 0; rank < scenario.ranks; ++rank) {
    std::printf("now rank %d %s\n", rank, words_for(job.state().processes[rank].step));
  }
}

}  // namespace encore::simulation
