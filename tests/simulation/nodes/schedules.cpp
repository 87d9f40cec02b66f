#include "tests/simulation/nodes/schedules.hpp"

#include <algorithm>
#include <csignal>

namespace encore::simulation::nodes {
namespace {

constexpr std::uint64_t max_events = 1'000'000;

std::shared_ptr<const protocol::Layout> draw_layout(Dice& dice) {
  const int working = dice.one_in(40) ? 16 + dice.below(3) : 2 + dice.below(5);  // 16 make two groups of rs:K
  const int spares = dice.one_in(2) ? 0 : 1 + dice.below(3);
  std::vector<int> homes;
  for (int node = 0; node < working; ++node) homes.insert(homes.end(), dice.one_in(2) ? 1 : 1 + dice.below(3), node);
  for (int rank = dice.one_in(4) ? static_cast<int>(homes.size()) : 0; rank > 1; --rank) {
    std::swap(homes[rank - 1], homes[dice.below(rank)]);
  }
  return std::make_shared<protocol::Layout>(std::move(homes), working + spares,
                                            dice.one_in(8) ? 16 : 1 + dice.below(3));
}

Scenario draw_scenario(Dice& dice) {
  using Kind = store::Redundancy::Kind;
  Scenario scenario{.layout = draw_layout(dice), .is_erratic = true};
  if (dice.one_in(16)) scenario.most_ranks = 3;
  if (dice.one_in(2)) scenario.redundancy = {Kind::reed_solomon, 1 + dice.below(3)};
  if (dice.one_in(12)) scenario.redundancy = {Kind::none};
  if (dice.one_in(2)) scenario.node_timeout = std::chrono::milliseconds(240);  // so delays alone can cost a lease
  if (dice.one_in(2)) scenario.policy.mode = protocol::RecoveryMode::stages;
  scenario.policy.max_restarts = dice.one_in(6) ? dice.below(4) : 100;
  scenario.has_disk = !dice.one_in(3);
  scenario.resumes = scenario.has_disk && dice.one_in(4);
  scenario.epochs = 2 + dice.below(3);
  if (dice.one_in(3)) scenario.prologue = static_cast<Scenario::Prologue>(dice.below(3));
  if (dice.one_in(2)) scenario.data = static_cast<Scenario::Data>(dice.below(3));
  scenario.exchanges = !dice.one_in(3);
  scenario.whims = dice.below(4);
  return scenario;
}

void note_scenario(const World& world) {
  const Scenario& scenario = world.scenario;
  constexpr std::array schemes{"none", "partner", "rs"};
  std::string homes;
  for (const int home : scenario.layout->homes()) homes += text(' ', home);
  world.note("the ranks are on", homes, " of ", world.nodes(), " nodes; fanout ", scenario.layout->fanout(),
             ", redundancy ", schemes[number(scenario.redundancy.kind)], ':', scenario.redundancy.parities, ", ",
             scenario.epochs, " epochs, max-restarts ", scenario.policy.max_restarts,
             scenario.has_disk ? ", a disk" : "", scenario.resumes ? ", resumed" : "");
}

/// Strikes after a number of events, not a time, so that faults fall where much happens. They often come in sets.
class Adversary {
 public:
  explicit Adversary(World& world)
      : world_(world),
        dice_(world.dice),
        faults_left_(1 + dice_.below(6)),
        job_events_(world.ranks() * (8 + 16 * world.scenario.epochs)),
        next_(dice_.below(dice_.one_in(8) ? 8 * world.ranks() : job_events_)) {}

  void follow() {
    if (!world_.head.has_launched()) start_ = world_.timeline.activity() + 1;
    while (faults_left_ > 0 && start_ + next_ <= world_.timeline.activity()) {
      --faults_left_;
      strike();
      next_ += dice_.below(std::max(1, job_events_ >> dice_.below(8)));
    }
  }

 private:
  void strike() {
    const int node = dice_.below(world_.nodes());
    switch (dice_.below(10)) {
      case 0:
      case 1: return strike_node(node, true);
      case 2: return strike_node(node, false);
      case 3:
      case 4: return partition(node);
      case 5: return quarrel(node, dice_.below(world_.nodes()));
      default: return kill(world_.newest[dice_.below(world_.ranks())]);
    }
  }

  void kill(Process* process) {
    if (process == nullptr || !process->is_alive()) return;
    world_.count("process kills");
    process->die({.signal = SIGKILL});
  }

  void strike_node(int node, bool closes_line) {
    if (!world_.agents[node].is_alive()) return;
    world_.count("node deaths");
    world_.agents[node].die(closes_line);
  }

  /// One node or several lose mpirun, and perhaps all others too; both ways or one; for ever, or for about the timeout.
  void partition(int node) {
    std::set<int> island{node};
    std::set<int> mainland{mpirun};
    while (dice_.one_in(4)) island.insert(dice_.below(world_.nodes()));
    for (int other = dice_.one_in(2) ? 0 : world_.nodes(); other < world_.nodes(); ++other) {
      if (!island.contains(other)) mainland.insert(other);
    }
    const Time healing = world_.timeline.now() + world_.scenario.node_timeout * dice_.below(40) / 32;
    const int ways = dice_.below(4);
    Time until = healing;
    if (dice_.one_in(3)) until = Cut::for_ever;
    world_.count("partitions");
    world_.note("node ", node, " is cut off, on an island of ", island.size());
    if (ways != 0) world_.network.cut({island, mainland, until});
    if (ways != 1) world_.network.cut({mainland, island, until});
  }

  /// Two nodes lose only each other. After the timeout mpirun cuts one of them off, as its Quarrels do.
  void quarrel(int node, int other) {
    if (node == other) return;
    world_.count("partitions");
    world_.note("nodes ", node, " and ", other, " lose each other");
    world_.network.cut({{node, other}, {node, other}});
    world_.timeline.at(world_.timeline.now() + world_.scenario.node_timeout, [this, node, other] {
      const protocol::Roster& roster = world_.head.chair().roster();
      if (!roster.is_lost(other)) world_.network.cut({{node, mpirun}, {node, mpirun}});
    });
  }

  World& world_;
  Dice& dice_;
  int faults_left_;
  int job_events_;  // about as many as it has without faults
  std::uint64_t start_ = 0;
  std::uint64_t next_;
};

void run_to_the_end(World& world) {
  Adversary adversary(world);
  Timeline& timeline = world.timeline;
  while (!world.head.recovery().is_over()) {
    const bool has_stalled =
        timeline.is_quiet() && timeline.now() > timeline.last_activity() + 4 * world.scenario.node_timeout;
    if (has_stalled || !timeline.step()) throw Foul("progress: the job hangs");
    if (timeline.activity() == max_events) throw Foul("progress: the job runs for ever");
    adversary.follow();
  }
  world.referee.job_ended();
}

}  // namespace

std::string run_seed(std::uint64_t seed, bool is_traced, Counts& counts) {
  Dice dice(seed);
  World world(draw_scenario(dice), dice, is_traced);
  note_scenario(world);
  try {
    run_to_the_end(world);
  } catch (const Foul& foul) {
    return foul.what();
  } catch (const std::exception& error) {
    return text("error: ", error.what());
  }
  for (const auto& [what, count] : world.counts) counts[what] += count;
  counts["events"] += world.timeline.activity();
  return {};
}

}  // namespace encore::simulation::nodes
