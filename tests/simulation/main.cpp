// The simulator's command line. docs/simulation.md describes it.
#include <cstdio>

#include "tests/simulation/command_line.hpp"
#include "tests/simulation/schedules.hpp"
#include "tests/simulation/search.hpp"
#include "tests/simulation/trace.hpp"

namespace encore::simulation {
namespace {

constexpr const char* usage = R"(usage: simulator [--bug NAME] seeds FIRST COUNT
       simulator [--bug NAME] replay SEED
       simulator [--bug NAME] search WORD...
A search takes ranks=N epochs=N faults=N whims=N max-restarts=N prologue=communicates|protects recovery=auto|none
and any of messages, data, flusher and injector.)";

Scenario parse_scenario(Words words) {
  Scenario scenario;
  for (const std::string_view word : words) {
    const auto number = [word](std::string_view key, int& value, int least, int most) {
      return parse_setting(word, key, value, least, most);
    };
    const auto choice = [word](std::string_view spelling, auto& value, auto meaning) {
      if (word == spelling) value = meaning;
      return word == spelling;
    };
    const bool is_known = number("ranks=", scenario.ranks, 1, max_ranks) ||
                          number("epochs=", scenario.epochs, 1, max_epochs) ||
                          number("faults=", scenario.faults, 0, 8) || number("whims=", scenario.whims, 0, 8) ||
                          number("max-restarts=", scenario.policy.max_restarts, 0, 100) ||
                          choice("prologue=communicates", scenario.prologue, Prologue::communicates) ||
                          choice("prologue=protects", scenario.prologue, Prologue::protects) ||
                          choice("recovery=auto", scenario.policy.mode, protocol::RecoveryMode::automatic) ||
                          choice("recovery=none", scenario.policy.mode, protocol::RecoveryMode::none) ||
                          choice("messages", scenario.exchanges, true) || choice("data", scenario.saves_data, true) ||
                          choice("flusher", scenario.flushes, true) || choice("injector", scenario.injects, true);
    if (!is_known) fail(ErrorClass::arg, "a search does not take '", word, "'\n", usage);
  }
  return scenario;
}

int replay(std::uint64_t seed) {
  const Run run = run_seed(seed);
  print_trace(run.scenario, run.schedule);
  return conclude_replay("simulator", seed, run.complaint);
}

int run_seeds(std::uint64_t first, std::uint64_t count) {
  std::uint64_t moves = 0, faults = 0, whims = 0, recoveries = 0, complete = 0;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    const Run run = run_seed(seed);
    if (!run.complaint.empty()) return replay(seed);
    moves += run.schedule.size();
    faults += run.faults;
    whims += run.whims;
    recoveries += run.recoveries;
    complete += run.is_complete ? 1 : 0;
  }
  return conclude(text(count, " schedules, ", moves, " moves, ", faults, " faults, ", whims, " whims, ", recoveries,
                       " recoveries, ", complete, " complete jobs; no rule is broken"),
                  0);
}

int run_search(const Scenario& scenario) {
  const Findings findings = search(scenario);
  if (findings.complaint.empty()) {
    return conclude(text(findings.states, " states, ", findings.moves, " moves; no rule is broken"), 0);
  }
  print_trace(scenario, findings.schedule);
  return conclude(findings.complaint, 1);
}

int run_command(Words words) {
  words = take_bug(words);
  if (words.size() == 1 && words[0] == "--help") return conclude(usage, 0);
  if (words.size() == 3 && words[0] == "seeds") return run_seeds(parse_number(words[1]), parse_number(words[2]));
  if (words.size() == 2 && words[0] == "replay") return replay(parse_number(words[1]));
  if (!words.empty() && words[0] == "search") return run_search(parse_scenario(words.subspan(1)));
  fail(ErrorClass::arg, "expected a command\n", usage);
}

}  // namespace
}  // namespace encore::simulation

int main(int argc, char** argv) {
  try {
    return encore::simulation::run_command(std::vector<std::string_view>(argv + 1, argv + argc));
  } catch (const encore::Error& error) {
    std::fprintf(stderr, "simulator: %s\n", error.what());
    return 2;
  }
}
