// The simulator's command line. docs/simulation.md describes it.
#include <algorithm>
#include <charconv>
#include <cstdio>
#include <span>
#include <string_view>

#include "seeded_bugs.hpp"
#include "support/error.hpp"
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

using Words = std::span<const std::string_view>;

std::uint64_t parse_number(std::string_view word, std::uint64_t least = 0, std::uint64_t most = INT64_MAX) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  if (error != std::errc() || end != word.end() || value < least || value > most) {
    fail(ErrorClass::arg, "'", word, "' is no number from ", least, " to ", most);
  }
  return value;
}

Scenario parse_scenario(Words words) {
  Scenario scenario;
  for (const std::string_view word : words) {
    const auto number = [word](std::string_view key, int& value, int least, int most) {
      if (word.starts_with(key)) value = static_cast<int>(parse_number(word.substr(key.size()), least, most));
      return word.starts_with(key);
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

int conclude(const std::string& line, int status) {
  std::puts(line.c_str());
  return status;
}

int replay(std::uint64_t seed) {
  const Run run = run_seed(seed);
  print_trace(run.scenario, run.schedule);
  if (run.complaint.empty()) return conclude(text("seed ", seed, " breaks no rule"), 0);
  const std::string bug = seeded_bug < 0 ? "" : text("--bug ", bug_names[seeded_bug], " ");
  return conclude(text("to repeat this: simulator ", bug, "replay ", seed, "\n", run.complaint), 1);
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
  if (words.size() >= 2 && words[0] == "--bug") {
    const auto* const name = std::ranges::find(bug_names, words[1]);
    if (name == bug_names.end()) fail(ErrorClass::arg, "tests/simulation/bugs.py has no bug '", words[1], "'");
    seeded_bug = static_cast<int>(name - bug_names.begin());
    words = words.subspan(2);
  }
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
