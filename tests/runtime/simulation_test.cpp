// Runs the real Recovery and Board under model processes, one atomic step at a time, in an order that a seed decides.
// Processes die between any two steps, and the agent sees deaths and notices late.
#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <map>
#include <random>

#include "runtime/protocol/board.hpp"
#include "runtime/protocol/recovery.hpp"

namespace encore::protocol {
namespace {

using enum NoticeKind;

constexpr Epoch last_epoch{6};

enum class Step : std::uint8_t { unborn, prologue, blocked, vote, decide, await, react, park, finalize, dead };

struct Process {
  Step step = Step::unborn;
  Generation generation{};
  bool joins = false;
  Verdict before;
  std::deque<Notice> socket;
  std::optional<Ending> unreported_ending;
  bool is_doomed = false;  // our SIGKILL is on its way
  bool is_expendable = false;
};

class Simulation {
 public:
  explicit Simulation(unsigned seed)
      : random_(seed), processes_(1 + seed % 5), prologues_talk_(seed % 7 == 0), job_(size(), policy) {}

  void run() {
    for (int turn = 0; !job_.is_over() && !testing::Test::HasFailure(); ++turn) {
      ASSERT_LT(turn, 200'000) << "the job hangs";
      const int rank = static_cast<int>(random_() % processes_.size());
      if (one_in(6)) {
        run_agent();
      } else if (kills_ < 12 && one_in(40)) {
        kill_from_outside(processes_[rank]);
      } else {
        advance(rank, processes_[rank]);
      }
    }
    EXPECT_EQ(job_.status(), 0);
    EXPECT_EQ(verdict().epoch(), last_epoch);
    EXPECT_EQ(reported_deaths_, kills_);
    EXPECT_TRUE(board_.is_complete());
  }

  [[nodiscard]] int kills() const { return kills_; }

 private:
  static constexpr RecoveryPolicy policy{RecoveryMode::stages, 1000};

  [[nodiscard]] int size() const { return static_cast<int>(processes_.size()); }
  bool one_in(unsigned chances) { return random_() % chances == 0; }
  Verdict verdict() { return board_.commit().verdict(); }

  static void end(Process& process, Ending ending) {
    process.step = Step::dead;
    process.unreported_ending = ending;
  }

  void kill_from_outside(Process& process) {
    if (process.step == Step::dead || process.is_doomed || board_.is_complete()) return;
    ++kills_;
    end(process, {.signal = SIGKILL});
  }

  void advance(int rank, Process& process) {
    if (process.step == Step::dead) return;
    if (process.is_doomed && one_in(2)) return end(process, {.signal = SIGKILL});
    switch (process.step) {
      case Step::unborn:
        process.joins = job_.connected(rank);
        process.generation = verdict().generation();
        process.step = Step::prologue;
        process.is_expendable = !process.joins;
        break;
      case Step::prologue: return end_prologue(process);
      case Step::vote: return vote(process);
      case Step::decide:
        board_.commit().decide(process.before);
        process.step = Step::await;
        break;
      case Step::await: return await_outcome(process);
      case Step::react: return react_to_fault(process);
      case Step::park:
        if (board_.released() >= process.generation) process.step = Step::vote;
        break;
      case Step::finalize:
        if (board_.is_complete()) end(process, {});
        break;
      default: break;
    }
  }

  void end_prologue(Process& process) {
    if (prologues_talk_) process.socket.push_back({prologue_communicated});
    if (prologues_talk_ && process.joins) {
      process.step = Step::blocked;
      return;
    }
    process.socket.push_back({resilient});
    process.socket.push_back({process.joins ? parked : entered_loop});
    process.step = process.joins ? Step::park : Step::vote;
    process.is_expendable = process.is_doomed;
  }

  void vote(Process& process) {
    process.before = verdict();
    if (process.before.epoch() == last_epoch && !one_in(3)) return finalize(process);
    if (process.before.generation() != process.generation) {
      process.socket.push_back({noticed_fault});
      process.step = Step::react;
    } else if (one_in(60)) {
      park(process);  // on purpose
    } else if (process.before.epoch() != last_epoch) {
      process.step = board_.commit().vote({.objects = one_in(20)}, size()) ? Step::decide : Step::await;
    }
  }

  /// A checkpoint has one outcome, whoever asks and whenever.
  void await_outcome(Process& process) {
    const CommitOutcome outcome = CommitWords::outcome(process.before, verdict());
    if (outcome == CommitOutcome::undecided) return;
    const Epoch attempted = successor(process.before.epoch());
    if (outcome == CommitOutcome::committed) {
      EXPECT_EQ(verdict().epoch(), attempted);
      highest_success_ = std::max(highest_success_, attempted);
    } else if (outcome == CommitOutcome::revoked) {
      lost_attempts_[process.before.generation()] = attempted;
    }
    process.step = Step::vote;
  }

  void react_to_fault(Process& process) {
    if (!one_in(4)) return park(process);
    if (one_in(3)) return finalize(process);
    if (one_in(2)) process.socket.push_back({aborting, 1});
    end(process, one_in(2) ? Ending{.code = 1} : Ending{.signal = SIGSEGV});
  }

  static void park(Process& process) {
    process.socket.push_back({parked});
    process.generation = successor(process.generation);
    process.step = Step::park;
  }

  static void finalize(Process& process) {
    process.socket.push_back({finalizing});
    process.step = Step::finalize;
    process.is_expendable = true;
  }

  void run_agent() {
    const auto is_silent = [](const Process& process) { return process.socket.empty(); };
    while (!std::ranges::all_of(processes_, is_silent)) {
      const int rank = static_cast<int>(random_() % processes_.size());
      if (is_silent(processes_[rank])) continue;
      const Notice& notice = processes_[rank].socket.front();
      any_used_stages_ |= notice.kind == resilient;
      job_.notified(rank, notice);
      processes_[rank].socket.pop_front();
    }
    for (int rank = 0; rank < size(); ++rank) {
      auto& ending = processes_[rank].unreported_ending;
      // A death that goes unseen until the job is complete is rightly no fault, so those are never late.
      const bool may_be_late = !processes_[rank].is_expendable && any_used_stages_ && !prologues_talk_;
      if (ending && !(may_be_late && one_in(2))) job_.ended(rank, *std::exchange(ending, std::nullopt));
    }
    for (const Action& action : job_.decide(verdict().epoch())) carry_out(action, processes_[action.rank]);
  }

  void carry_out(const Action& action, Process& process) {
    switch (action.kind) {
      case Action::Kind::revoke:
        EXPECT_EQ(board_.released(), verdict().generation()) << "one revocation per release";
        revoked_at_ = board_.revoke();
        is_relaunch_allowed_ = prologues_talk_ || !any_used_stages_;
        break;
      case Action::Kind::release: return release();
      case Action::Kind::complete:
        for (const Process& each : processes_) EXPECT_EQ(each.step, Step::finalize);
        board_.complete();
        break;
      case Action::Kind::kill:
        EXPECT_TRUE(process.is_expendable || process.step == Step::dead || is_relaunch_allowed_) << "a survivor";
        process.is_doomed = true;
        break;
      case Action::Kind::spawn:
        EXPECT_TRUE(process.step == Step::dead && !process.unreported_ending) << "two processes for one rank";
        process = {};
        break;
      case Action::Kind::record:
        EXPECT_TRUE(action.incident.recovered);
        EXPECT_TRUE(std::ranges::includes(action.incident.restarted, action.incident.ranks));
        EXPECT_EQ(action.incident.epoch, released_at_);
        reported_deaths_ += action.incident.deaths;
        break;
      case Action::Kind::say: break;
    }
  }

  void release() {
    for (const Process& each : processes_) {
      EXPECT_TRUE(each.step == Step::park || each.step == Step::dead) << "reset under a running rank";
    }
    EXPECT_EQ(verdict(), revoked_at_) << "a commit after the revocation";
    EXPECT_GE(verdict().epoch(), highest_success_) << "behind a checkpoint that succeeded";
    const auto lost = lost_attempts_.find(board_.released());
    EXPECT_TRUE(lost == lost_attempts_.end() || verdict().epoch() < lost->second) << "using a checkpoint that failed";
    released_at_ = verdict().epoch();
    board_.release();
  }

  Board board_;
  std::mt19937 random_;
  std::vector<Process> processes_;
  bool prologues_talk_;
  Recovery job_;
  bool any_used_stages_ = false;
  bool is_relaunch_allowed_ = false;
  Verdict revoked_at_;
  Epoch released_at_{};
  Epoch highest_success_{};
  std::map<Generation, Epoch> lost_attempts_;
  int kills_ = 0;
  int reported_deaths_ = 0;
};

TEST(Simulation, EveryOrderOfDeathsNoticesAndCommitsEndsAtTheLastEpoch) {
  int kills = 0;
  for (unsigned seed = 0; seed < 3000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Simulation simulation(seed);
    simulation.run();
    kills += simulation.kills();
  }
  EXPECT_GT(kills, 10'000);
}

TEST(Commit, WhicheverOfDecisionAndRevocationComesFirstWins) {
  for (const bool fault_is_first : {true, false}) {
    Board board;
    const Verdict before = board.commit().verdict();
    EXPECT_FALSE(board.commit().vote({.message_balance = 2}, 2));
    EXPECT_TRUE(board.commit().vote({.message_balance = -2}, 2));
    if (!fault_is_first) board.commit().decide(before);
    const Epoch restart = board.revoke().epoch();
    if (fault_is_first) board.commit().decide(before);
    EXPECT_EQ(restart, Epoch{fault_is_first ? 0 : 1});
    EXPECT_EQ(CommitWords::outcome(before, board.commit().verdict()),
              fault_is_first ? CommitOutcome::revoked : CommitOutcome::committed);
  }
}

}  // namespace
}  // namespace encore::protocol
