#include "tests/simulation/nodes/scale.hpp"

#include <csignal>

#include "tests/simulation/nodes/world.hpp"

namespace encore::simulation::nodes {
namespace {

Scenario plan_job(Shape shape) {
  using namespace std::chrono_literals;
  std::vector<int> homes(shape.ranks);
  for (int rank = 0; rank < shape.ranks; ++rank) homes[rank] = rank / shape.ranks_per_node;
  const int nodes = homes.back() + 2;  // one is a spare
  return {.layout = std::make_shared<protocol::Layout>(std::move(homes), nodes, shape.fanout),
          .most_ranks = shape.ranks_per_node,
          .node_timeout = 1h,  // the launch keeps mpirun busy for seconds
          .epochs = 3,
          .has_first_cards = shape.ranks <= 2000,  // every node would need a copy of all
          .costs = {.message = 2us, .byte = 1ns, .latency = 20us, .operation = shape.counts_work ? 1ns : 0ns}};
}

void settle(World& world) {
  while (!world.timeline.is_quiet()) world.timeline.step();
}

template <typename Event>
Time time_after(World& world, const char* outcome, Event event) {
  world.timeline.at(world.timeline.now() + std::chrono::milliseconds(10), [] {});  // all are idle by then
  settle(world);
  const Time start = world.timeline.now();
  const std::uint64_t before = world.counts[outcome];
  event();
  settle(world);
  if (world.counts[outcome] != before + 1) throw Foul("progress: the job hangs");
  return world.referee.last_return() - start;
}

Time time_commit(World& world) {
  return time_after(world, "commits", [&] {
    world.epochs_allowed = successor(world.epochs_allowed);
    for (Process* process : world.newest) process->wake(world.timeline.now());
  });
}

}  // namespace

Paths measure(Shape shape) {
  Dice dice(0);
  World world(plan_job(shape), dice, false);
  world.epochs_allowed = Epoch{0};
  settle(world);

  Paths paths{.nodes = world.nodes()};
  const protocol::Roster& roster = world.head.chair().roster();
  for (int node = world.nodes() - 1; node != mpirun; node = roster.parent(node)) ++paths.depth;
  paths.commit = time_commit(world);
  paths.process_loss = time_after(world, "recoveries", [&] { world.newest.back()->die({.signal = SIGKILL}); });
  paths.node_loss = time_after(world, "recoveries", [&] { world.agents.front().die(true); });
  time_commit(world);  // which shows that every rank is back
  return paths;
}

}  // namespace encore::simulation::nodes
