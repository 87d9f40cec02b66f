// The command line of the simulator of several nodes. docs/simulation.md describes it.
#include <cstdio>

#include "tests/simulation/command_line.hpp"
#include "tests/simulation/nodes/scale.hpp"
#include "tests/simulation/nodes/schedules.hpp"

namespace encore::simulation::nodes {
namespace {

constexpr const char* usage = R"(usage: node_simulator [--bug NAME] seeds FIRST COUNT
       node_simulator [--bug NAME] replay SEED
       node_simulator [--bug NAME] scale [ranks=MOST] [ppn=N] [fanout=N] [messages-only])";

int replay(std::uint64_t seed) {
  Counts counts;
  const std::string complaint = run_seed(seed, true, counts);
  return conclude_replay("node_simulator", seed, complaint);
}

int run_seeds(std::uint64_t first, std::uint64_t count) {
  Counts counts;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    if (!run_seed(seed, false, counts).empty()) return replay(seed);
  }
  for (const auto& [what, times] : counts) std::puts(text(times, ' ', what).c_str());
  return conclude(text(count, " schedules; no rule is broken"), 0);
}

int run_scale(Words words) {
  Shape shape;
  int most_ranks = 100'000;
  for (const std::string_view word : words) {
    if (word == "messages-only") {
      shape.counts_work = false;
    } else if (!parse_setting(word, "ranks=", most_ranks, 100, 1'000'000) &&
               !parse_setting(word, "ppn=", shape.ranks_per_node, 1, 50) &&
               !parse_setting(word, "fanout=", shape.fanout, 1, 1'000'000)) {
      fail(ErrorClass::arg, "scale does not take '", word, "'\n", usage);
    }
  }
  const auto in_us = [](Time time) {
    return static_cast<long>(std::chrono::round<std::chrono::microseconds>(time).count());
  };
  std::puts("    ranks    nodes  depth  commit/us  process loss/us  node loss/us");
  for (shape.ranks = 100; shape.ranks <= most_ranks; shape.ranks *= 10) {
    const Paths paths = measure(shape);
    std::printf("%9d %8d %6d %10ld %16ld %13ld\n", shape.ranks, paths.nodes, paths.depth, in_us(paths.commit),
                in_us(paths.process_loss), in_us(paths.node_loss));
  }
  return 0;
}

int run_command(Words words) {
  words = take_bug(words);
  if (words.size() == 1 && words[0] == "--help") return conclude(usage, 0);
  if (words.size() == 3 && words[0] == "seeds") return run_seeds(parse_number(words[1]), parse_number(words[2]));
  if (words.size() == 2 && words[0] == "replay") return replay(parse_number(words[1]));
  if (!words.empty() && words[0] == "scale") return run_scale(words.subspan(1));
  fail(ErrorClass::arg, "expected a command\n", usage);
}

}  // namespace
}  // namespace encore::simulation::nodes

int main(int argc, char** argv) {
  namespace nodes = encore::simulation::nodes;
  try {
    return nodes::run_command(std::vector<std::string_view>(argv + 1, argv + argc));
  } catch (const nodes::Foul& foul) {
    return encore::simulation::conclude(foul.what(), 1);
  } catch (const encore::Error& error) {
    std::fprintf(stderr, "node_simulator: %s\n", error.what());
    return 2;
  }
}
