#include "tests/simulation/referee.hpp"

#include <algorithm>
#include <csignal>

namespace encore::simulation {

using Standing = Ledger::Standing;

void Referee::complain(const std::string& words) {
  if (complaint_.empty()) complaint_ = words;
}

void Referee::watch_board() {
  const protocol::Verdict verdict = board_.commit().verdict();
  if (number(verdict.epoch()) != ledger_.epoch) check_commit(number(verdict.epoch()));
  if (number(verdict.generation()) == ledger_.generation) return;
  ledger_.generation = number(verdict.generation());
  ledger_.ballots = {};
  if (ledger_.generation > state_.faults + state_.whims) complain("progress: more recoveries than causes");
}

void Referee::check_commit(int epoch) {
  require(epoch == ledger_.epoch + 1, 5, "the epoch went from ", ledger_.epoch, " to ", epoch);
  if (!complaint_.empty()) return;
  const Word attempt = ledger_.ballots[0].attempt;
  for (int rank = 0; rank < scenario_.ranks; ++rank) {
    const Ledger::Ballot& ballot = ledger_.ballots[rank];
    require(ballot.attempt != Word() && ballot.attempt == attempt, 5, "epoch ", epoch, " was committed, but rank ",
            rank, " has not voted for it, or its attempt has failed");
    require(!ballot.objects, 6, "epoch ", epoch, " was committed, but rank ", rank, " objected");
    ledger_.images.at(epoch)[rank] = ballot.has_image ? attempt : ledger_.images[ledger_.epoch][rank];
  }
  require(std::ranges::all_of(state_.memory.inboxes, [](const auto& inbox) { return inbox.empty(); }), 6, "epoch ",
          epoch, " was committed with a message under way");
  ledger_.epoch = epoch;
  ledger_.committed_attempt = attempt;
  ledger_.ballots = {};
}

void Referee::stood_still(const protocol::Recovery& recovery) {
  if (!recovery.is_over()) return complain("progress: the job hangs");
  if (ledger_.has_ended) return require(recovery.status() != 0, 18, "a job that failed has status 0");
  require(board_.is_complete(), 17, "the job is over, but neither complete nor failed");
  require(recovery.status() == (ledger_.has_late_death ? 128 + SIGKILL : 0), 17, "the complete job has status ",
          recovery.status());
}

void Referee::ran_too_long() { complain("progress: the job runs for ever"); }

void Referee::admitted(int rank) {
  require(state_.processes[rank].generation >= ledger_.announced_generation, 1, "rank ", rank,
          " began a call after a revocation, and did not learn of it");
}

void Referee::delivered(int rank, int generation) {
  require(generation == state_.processes[rank].generation, 4, "rank ", rank, " received a message of generation ",
          generation);
}

void Referee::voted(int rank) {
  const Process& process = state_.processes[rank];
  if (process.generation != ledger_.generation) return;
  ledger_.ballots[rank] = {attempt_of(process), process.objects, process.stages_image};
}

void Referee::checkpoint_returned(int rank, bool is_success) {
  const bool is_committed = attempt_of(state_.processes[rank]) == ledger_.committed_attempt;
  require(is_success == is_committed, 5, "rank ", rank, "'s checkpoint ",
          is_success ? "succeeded, but is not committed" : "failed, but is committed");
  ledger_.ballots[rank] = {};
}

void Referee::restored(int rank, Word image) {
  const Process& process = state_.processes[rank];
  const int epoch = number(process.verdict.epoch());
  require(process.generation == number(board_.released()), 7, "rank ", rank,
          " entered the loop in a generation that is not the released one");
  require(epoch == ledger_.epoch, 5, "rank ", rank, " went to epoch ", epoch, ", not ", ledger_.epoch);
  require(image == ledger_.images[ledger_.epoch][rank], 20, "rank ", rank, " restored an image that epoch ", epoch,
          " did not commit");
  require(epoch != 0 || !process.has_changed_first_data, 22, "rank ", rank,
          " is back at epoch 0 with data that it has changed");
}

void Referee::flushed(int epoch, int rank, Word image) {
  require(image == ledger_.images[epoch][rank], 20, "rank ", rank, "'s pinned image is not that of epoch ", epoch);
}

void Referee::heard(int rank, protocol::NoticeKind kind) {
  using enum protocol::NoticeKind;
  ledger_.heard_resilient |= kind == resilient;
  ledger_.heard_communicated |= kind == prologue_communicated;
  ledger_.heard_protected |= kind == prologue_protected;
  if (state_.slots[rank].is_doomed || ledger_.has_ended) return;

  Standing& standing = ledger_.standings[rank];
  if (kind == entered_loop || kind == parked) standing = Standing::in_loop;
  if (kind == parked && !is_revoked()) ledger_.has_possible_attempt = ledger_.has_certain_attempt = true;
  if (kind == noticed_fault && standing == Standing::in_loop) standing = Standing::noticed;
  if (kind == aborting && standing != Standing::noticed) ledger_.must_end_by_rule = 15;
  if (kind == aborting || kind == finalizing) {
    standing = kind == finalizing && standing == Standing::in_loop ? Standing::finalizing : Standing::outside_loop;
  }
}

void Referee::reported(int rank) {
  using protocol::RecoveryMode;
  const Slot& slot = state_.slots[rank];
  ledger_.standings[rank] = Standing::outside_loop;
  const bool is_expected = slot.is_injected || slot.is_teased;
  const bool is_fault = slot.fate == Fate::killed || (slot.fate == Fate::crashed && is_expected);
  if (!is_fault || slot.is_doomed || ledger_.has_ended) return;
  if (board_.is_complete()) {
    ledger_.has_late_death = true;
    return;
  }
  const RecoveryMode mode = scenario_.policy.mode;
  if (mode == RecoveryMode::none || (mode == RecoveryMode::automatic && !ledger_.heard_resilient)) {
    ledger_.must_end_by_rule = 19;
  }
  if (is_expected) {
    if (!is_revoked()) ledger_.has_certain_attempt = false;  // a deliberate rollback merges with this recovery
    return;
  }
  ledger_.has_possible_attempt = true;
  ledger_.has_certain_attempt |= !ledger_.is_counted[rank];
}

void Referee::count_attempts() {
  if (std::exchange(ledger_.counted_epoch, ledger_.epoch) != ledger_.epoch) {
    ledger_.fewest_attempts = 0;
    // A commit that slipped in before the revocation leaves the attempt standing.
    ledger_.most_attempts = is_revoked() && ledger_.most_attempts != 0 ? 1 : 0;
  }
  if (std::exchange(ledger_.has_certain_attempt, false)) ++ledger_.fewest_attempts;
  if (std::exchange(ledger_.has_possible_attempt, false)) {
    ++ledger_.most_attempts;
    ledger_.is_counted.fill(true);
  }
  if (ledger_.fewest_attempts > scenario_.policy.max_restarts) ledger_.must_end_by_rule = 18;
}

void Referee::decided(const protocol::Recovery& recovery, const std::vector<protocol::Action>& actions) {
  if (ledger_.has_ended) return;
  count_attempts();
  ledger_.has_ended = recovery.is_ending();
  if (ledger_.must_end_by_rule != 0) {
    require(ledger_.has_ended, ledger_.must_end_by_rule, "the job goes on, and should have ended");
  } else if (ledger_.has_ended) {
    require(ledger_.most_attempts > scenario_.policy.max_restarts, 18, "the job was ended after at most ",
            ledger_.most_attempts, " attempts in a row");
  }
  for (const protocol::Action& action : actions) {
    const protocol::Incident& incident = action.incident;
    if (action.kind != protocol::Action::Kind::record || !incident.recovered) continue;
    require(std::ranges::includes(incident.restarted, incident.ranks), 14, "a dead rank was not started again");
  }
}

void Referee::did(Chore chore) {
  require(!board_.is_complete(), 17, "mpirun disturbs a complete job");
  require(!ledger_.has_ended || chore.kind == Chore::Kind::kill || chore.kind == Chore::Kind::revoke, 18,
          "mpirun revives a job that has ended");
  switch (chore.kind) {
    case Chore::Kind::revoke: ledger_.announced_generation = number(board_.commit().verdict().generation()); break;
    case Chore::Kind::reset: return check_reset();
    case Chore::Kind::complete: return check_completion();
    case Chore::Kind::kill: return check_kill(chore.rank);
    case Chore::Kind::spawn: return check_spawn(chore.rank);
    default: break;
  }
}

void Referee::check_reset() {
  ledger_.is_counted = {};
  for (int rank = 0; rank < scenario_.ranks; ++rank) {
    const Process& process = state_.processes[rank];
    const bool is_parked = process.step == Step::await_release && process.last_release == number(board_.released());
    require(is_parked || process.step == Step::gone, 4, "the transport was reset while rank ", rank, " may use it");
  }
}

void Referee::check_completion() {
  require(ledger_.epoch == scenario_.epochs, 17, "the job is complete at epoch ", ledger_.epoch);
  for (int rank = 0; rank < scenario_.ranks; ++rank) {
    require(ledger_.standings[rank] == Standing::finalizing, 17, "the job is complete without rank ", rank);
    require(!state_.slots[rank].is_injected, 17, "the job is complete while rank ", rank, "'s injected death is due");
  }
}

void Referee::check_kill(int rank) {
  const Standing standing = std::exchange(ledger_.standings[rank], Standing::outside_loop);
  const bool restarts_all =
      ledger_.heard_communicated || (ledger_.heard_protected && ledger_.epoch == 0) || !ledger_.heard_resilient;
  const bool can_get_back = standing == Standing::in_loop || standing == Standing::noticed;
  require(ledger_.has_ended || restarts_all || !can_get_back, 15, "rank ", rank, " survived, and was killed");
}

void Referee::check_spawn(int rank) {
  require(state_.processes[rank].step == Step::gone, 14, "rank ", rank, " has two processes");
  const bool are_all_new = std::ranges::count(ledger_.standings, Standing::outside_loop) == max_ranks;
  require(!ledger_.heard_communicated || are_all_new, 16, "rank ", rank,
          " was started again alone, but a prologue communicates");
  ledger_.is_counted[rank] = false;
}

}  // namespace encore::simulation
