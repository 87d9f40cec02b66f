#include "tests/simulation/schedules.hpp"

#include "tests/simulation/dice.hpp"
#include "tests/simulation/job.hpp"

namespace encore::simulation {
namespace {

Scenario draw_scenario(Dice& dice) {
  using enum protocol::RecoveryMode;
  const protocol::RecoveryMode mode = dice.one_in(3) ? automatic : stages;
  return {.ranks = dice.one_in(16) ? 1 : 2 + dice.below(max_ranks - 1),
          .epochs = 1 + dice.below(max_epochs),
          .faults = 1 + dice.below(8),
          .whims = dice.below(7),
          .prologue = dice.one_in(2) ? Prologue::quiet : static_cast<Prologue>(dice.below(3)),
          .exchanges = !dice.one_in(4),
          .saves_data = !dice.one_in(4),
          .flushes = dice.one_in(2),
          .injects = dice.one_in(2),
          .policy = {dice.one_in(50) ? none : mode, dice.one_in(4) ? dice.below(4) : 100}};
}

/// Chooses moves. Everyone has a speed, which changes now and then, so any of them may stall for long at any step.
class Scheduler {
 public:
  explicit Scheduler(Dice& dice) : dice_(dice), calm_(16 << dice.below(5)), steadiness_(4 << dice.below(5)) {
    for (int& speed : speeds_) speed = draw_speed();
  }

  Move choose(const std::vector<Move>& moves) {
    if (dice_.one_in(steadiness_)) speeds_[dice_.below(speeds_.size())] = draw_speed();
    is_striking_ = dice_.one_in(is_striking_ ? 3 : calm_);  // deaths come in sets
    if (is_striking_) {
      if (const Move* fault = draw(moves, [](Move move) { return is_fault(move.kind) ? 1 : 0; })) return *fault;
    }
    return *draw(moves, [this](Move move) { return weight(move); });
  }

 private:
  static constexpr int mpirun = max_ranks;
  static constexpr int flusher = max_ranks + 1;
  static constexpr int kernel = max_ranks + 2;

  int draw_speed() { return 1 << 3 * dice_.below(4); }

  [[nodiscard]] int weight(Move move) const {
    using enum MoveKind;
    const int speed = speeds_[Job::is_mpiruns(move.kind) ? mpirun : move.rank];
    if (is_fault(move.kind)) return 0;
    if (move.kind == flush) return 64 * speeds_[flusher];
    if (move.kind == land) return 64 * speeds_[kernel];
    if (move.kind == tease || move.kind == wake) return speed / 64;  // they are nearly always possible
    if (move.kind == abort) return speed;                            // it may end the job
    return (is_whim(move.kind) || move.kind == spare ? 8 : 64) * speed;
  }

  template <typename Weight>
  const Move* draw(const std::vector<Move>& moves, Weight weight_of) {
    int total = 0;
    for (const Move move : moves) total += weight_of(move);
    int ticket = dice_.below(total);
    for (const Move& move : moves) {
      if ((ticket -= weight_of(move)) < 0) return &move;
    }
    return nullptr;
  }

  Dice& dice_;
  int calm_;        // moves between faults, on average
  int steadiness_;  // moves between changes of speed
  std::array<int, kernel + 1> speeds_{};
  bool is_striking_ = false;
};

}  // namespace

Run run_seed(std::uint64_t seed) {
  Dice dice(seed);
  Run run;
  run.scenario = draw_scenario(dice);
  Job job(run.scenario);
  Scheduler scheduler(dice);
  for (std::vector<Move> moves; job.referee().complaint().empty(); moves.clear()) {
    job.list_moves(moves);
    if (moves.empty()) break;
    job.make(run.schedule.emplace_back(scheduler.choose(moves)));
    if (run.schedule.size() == max_moves) job.referee().ran_too_long();
  }
  run.complaint = job.referee().complaint();
  run.faults = job.state().faults;
  run.whims = job.state().whims;
  run.recoveries = static_cast<int>(job.state().memory.board.released());
  run.is_complete = job.state().memory.board.is_complete();
  return run;
}

}  // namespace encore::simulation
