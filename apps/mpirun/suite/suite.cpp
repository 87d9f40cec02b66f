#include "apps/mpirun/suite/suite.hpp"

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "apps/mpirun/suite/commands.hpp"
#include "apps/mpirun/suite/examples.hpp"
#include "apps/mpirun/suite/json.hpp"
#include "apps/mpirun/suite/judge.hpp"
#include "apps/mpirun/suite/paths.hpp"
#include "apps/mpirun/suite/reports.hpp"
#include "runtime/agent/descriptors.hpp"
#include "runtime/launch/host_names.hpp"
#include "support/log.hpp"
#include "support/printable.hpp"
#include "support/scratch_folder.hpp"
#include "support/text.hpp"

namespace encore::suite {
namespace {

constexpr int failed_status = 1;
constexpr int incomplete_status = 3;

void print_at_once(const std::string& lines) {
  std::fwrite(lines.data(), 1, lines.size(), stdout);
  std::fflush(stdout);  // if the reader has gone, the reports are still worth writing
}

class Suite {
 public:
  explicit Suite(const Settings& settings) : settings_(settings) {
    if (std::ranges::all_of(settings.hosts.names, launch::names_this_machine)) scratch_.emplace();
  }

  int run() {
    const std::vector<Settings> programs =
        has_program(settings_) ? std::vector{settings_} : find_examples(settings_, results_.notes);
    results_.folder = claim_results_folder(settings_.results);
    for (std::size_t index = 0; index < programs.size(); ++index) {
      if (settings_.budget) {  // each program gets an even share of what is left
        const auto now = agent::Clock::now();
        runner_.set_deadline(now + (start_ + *settings_.budget - now) / static_cast<int>(programs.size() - index));
      }
      assess(programs[index]);
      runner_.progress().erase();
      print_at_once(as_table(results_.assessments.back()));
    }
    std::error_code ignored;  // the reports matter more
    std::filesystem::remove_all(scratch(), ignored);
    results_.elapsed_ms = std::chrono::duration<double, std::milli>(agent::Clock::now() - start_).count();
    results_.status = status();
    write_file(results_.folder + "/results.json", as_json(results_));
    write_file(results_.folder + "/junit.xml", as_junit(results_));
    write_file(results_.folder + "/index.html", as_page(results_));
    print_at_once(as_closing_lines(results_));
    return results_.status;
  }

 private:
  /// Other machines seldom share TMPDIR.
  [[nodiscard]] std::string scratch() const {
    return scratch_ ? scratch_->path().string() : results_.folder + "/scratch";
  }

  void assess(const Settings& program) {
    const std::string& path = program.sections.front().command.front();
    Assessment& assessment =
        results_.assessments.emplace_back(Assessment{path.substr(path.rfind('/') + 1), program.job_words});
    for (const coordinator::Section& section : program.sections) assessment.ranks += section.ranks;
    assessment.outcomes.push_back({without_faults()});
    std::string why_not_run;
    try {
      why_not_run = try_all(program, assessment);
    } catch (const Halt&) {
      const int signal = runner_.interruption();
      why_not_run = signal != 0 ? "the suite got " + protocol::describe_signal(signal) : "the --budget was used up";
    } catch (const std::exception& error) {  // what was found so far is still reported
      why_not_run = error.what();
      runner_.progress().erase();
      log_line("mpirun: " + why_not_run);
      has_broken_down_ = true;
    }
    for (Outcome& outcome : assessment.outcomes) {
      if (outcome.finding.verdict == Verdict::not_run) outcome.finding.reason = why_not_run;
    }
  }

  /// Returns why some were left out, if any were.
  std::string try_all(const Settings& program, Assessment& assessment) {
    Trials trials(program, runner_, text(resolved(scratch()), '/', results_.assessments.size()));
    Judge judge(program, trials);
    const std::string name = printable(assessment.name);
    runner_.progress().show(name + ": two runs without faults");
    settle(assessment.outcomes.front() = judge.learn(), program, trials);
    if (is_failure(assessment.outcomes.front().finding.verdict)) return "";

    assessment.notes = judge.caveats();
    const std::vector<Scenario> scenarios = choose_scenarios(program, judge.profile());
    for (const Scenario& scenario : scenarios) assessment.outcomes.push_back({scenario});
    int begun = 0;
    for (const std::size_t index : in_varied_order(scenarios)) {
      if (failures_ >= settings_.max_failures) break;
      runner_.progress().show(
          text(name, ' ', ++begun, '/', scenarios.size(), ", ", failures_, " failed: ", scenarios[index].name));
      settle(assessment.outcomes[index + 1] = judge.try_out(scenarios[index]), program, trials);
    }
    return "--max-failures was reached";
  }

  /// Keeps what the user needs to look into a failure.
  void settle(Outcome& outcome, const Settings& program, const Trials& trials) {
    if (!is_failure(outcome.finding.verdict)) return;
    outcome.repeat = repeat_command(program, outcome.scenario.specs, runner_.name_input(results_.folder + "/stdin"));
    outcome.folder = text(results_.folder, "/failure-", ++failures_);
    trials.keep(outcome.folder);
  }

  [[nodiscard]] int status() const {
    const Tally counts = tally(results_.assessments);
    if (runner_.interruption() != 0) return 128 + runner_.interruption();
    if (failures_ != 0 || has_broken_down_) return failed_status;
    return count_of(counts, Verdict::not_run) != 0 || count_of(counts, Verdict::passed) == 0 ? incomplete_status : 0;
  }

  const Settings& settings_;
  agent::Clock::time_point start_ = agent::Clock::now();
  Runner runner_;
  std::optional<ScratchFolder> scratch_;
  Results results_;
  int failures_ = 0;
  bool has_broken_down_ = false;
};

}  // namespace

int run(const Settings& settings) {
  try {
    agent::occupy_standard_streams();
    return Suite(settings).run();
  } catch (const std::exception& error) {
    log_line(text("mpirun: ", error.what()));
    return failed_status;
  }
}

}  // namespace encore::suite
