#include <algorithm>

#include "apps/mpirun/suite/commands.hpp"
#include "apps/mpirun/suite/reports.hpp"
#include "support/printable.hpp"
#include "support/text.hpp"

namespace encore::suite {
namespace {

std::string blanks_to(std::size_t width, const std::string& cell) {
  std::string blanks(width - std::min(width, cell.size()), ' ');
  return blanks;
}

std::string table_row(std::size_t name_width, const std::string& verdict, const std::string& group,
                      const std::string& name, const std::string& deaths, const std::string& time) {
  return text("  ", verdict, blanks_to(14, verdict), group, blanks_to(11, group), name, blanks_to(name_width, name),
              blanks_to(9, deaths), deaths, blanks_to(9, time), time, '\n');
}

std::string killed_in(const Timeline& timeline) {
  if (timeline.resumed_epoch != 0) return "job";
  int deaths = 0;
  std::size_t nodes = 0;
  for (const Timeline::Fault& fault : timeline.faults) {
    deaths += fault.deaths;
    nodes += fault.hosts.size();
  }
  return nodes == 0 ? text(deaths) : text(nodes, nodes == 1 ? " node" : " nodes");
}

std::string table_rows(const Assessment& assessment) {
  std::size_t width = 0;
  for (const Outcome& outcome : assessment.outcomes) width = std::max(width, outcome.scenario.name.size());
  std::string rows = table_row(width, "VERDICT", "GROUP", "SCENARIO", "KILLED", "TIME");
  for (const Outcome& outcome : assessment.outcomes) {
    const bool has_run = outcome.timeline.elapsed_ms > 0;
    rows += table_row(width, name_of(outcome.finding.verdict), outcome.scenario.group, outcome.scenario.name,
                      has_run ? killed_in(outcome.timeline) : "-",
                      has_run ? rounded_time(outcome.timeline.elapsed_ms) : "-");
  }
  return rows;
}

std::string paragraph_on(const Outcome& outcome) {
  std::string lines = text('\n', name_of(outcome.finding.verdict), ": ", outcome.scenario.name, "\n  ",
                           printable(outcome.finding.reason), '\n');
  for (const std::string& line : evidence(outcome.finding)) lines += text("  ", line, '\n');
  if (outcome.repeat.empty()) return lines;
  return text(lines, "  Its files are in ", printable(outcome.folder), ". To repeat it:\n    ", outcome.repeat, '\n');
}

}  // namespace

std::string as_table(const Assessment& assessment) {
  std::string table = text("Fault suite: mpirun ", shell_line(assessment.command), "\n\n", table_rows(assessment));
  Words notes = assessment.notes;
  int not_run = 0;
  std::string why;
  for (const Outcome& outcome : assessment.outcomes) {
    const Verdict verdict = outcome.finding.verdict;
    if (verdict == Verdict::not_run) {
      ++not_run;
      why = outcome.finding.reason;
    } else if (verdict != Verdict::passed) {
      table += paragraph_on(outcome);
    }
  }
  if (not_run != 0)
    notes.push_back(text(assessment.outcomes.size() == 1 ? "All" : text(not_run), " not run: ", why, '.'));
  if (!notes.empty()) table += '\n';
  for (const std::string& note : notes) table += printable(note) + '\n';
  return table + '\n';
}

std::string as_closing_lines(const Results& results) {
  std::string lines;
  for (const std::string& note : results.notes) lines += printable(note) + '\n';
  return text(lines, "Reports: ", printable(results.folder), "/index.html, results.json and junit.xml\n",
              conclusion(results), '\n');
}

}  // namespace encore::suite
