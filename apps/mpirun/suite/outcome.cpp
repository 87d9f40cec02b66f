#include "apps/mpirun/suite/outcome.hpp"

#include <cmath>
#include <map>
#include <set>

#include "runtime/coordinator/report.hpp"
#include "support/printable.hpp"
#include "support/text.hpp"

namespace encore::suite {

Tally tally(const std::vector<Assessment>& assessments) {
  Tally counts{};
  for (const Assessment& assessment : assessments) {
    for (const Outcome& outcome : assessment.outcomes) {
      const Verdict verdict = outcome.finding.verdict;
      if (!outcome.scenario.specs.empty() || verdict != Verdict::passed) ++counts[static_cast<std::size_t>(verdict)];
    }
  }
  return counts;
}

int count_failures(const Tally& counts) {
  int failures = 0;
  for (std::size_t index = 0; index < counts.size(); ++index) {
    if (is_failure(static_cast<Verdict>(index))) failures += counts[index];
  }
  return failures;
}

std::string summarize(const Tally& counts) {
  std::string summary = text(counts[0], " passed");
  for (std::size_t index = 1; index < counts.size(); ++index) {
    if (counts[index] != 0) summary += text(", ", counts[index], ' ', verdict_names[index]);
  }
  return summary;
}

std::string conclusion(const Results& results) {
  const Tally counts = tally(results.assessments);
  const char* word = count_failures(counts) != 0 ? "FAILED" : results.status == 0 ? "PASSED" : "INCOMPLETE";
  return text(word, ": ", summarize(counts), ", in ", rounded_time(results.elapsed_ms));
}

std::string rounded_time(double milliseconds) {
  const bool is_short = milliseconds < 999.5;
  const long tenths = std::lround(is_short ? milliseconds * 10 : milliseconds / 100);
  const char* unit = is_short ? " ms" : " s";
  return tenths < 100 ? text(tenths / 10, '.', tenths % 10, unit) : text((tenths + 5) / 10, unit);
}

Words evidence(const Finding& finding) {
  Words lines;
  if (const auto& difference = finding.difference) {
    const auto shown = [](const std::optional<std::string>& line) {
      return line ? printable(*line) : "(no more lines)";
    };
    lines.push_back("expected: " + shown(difference->expected));
    lines.push_back("got:      " + shown(difference->got));
  }
  std::map<std::string, std::set<int>> ranks_at;
  for (int rank = 0; rank < std::ssize(finding.whereabouts); ++rank) ranks_at[finding.whereabouts[rank]].insert(rank);
  for (const auto& [place, ranks] : ranks_at)
    lines.push_back(text(coordinator::name_ranks(ranks), ": ", printable(place)));
  for (const std::string& line : finding.log) lines.push_back("| " + printable(line));
  if (!finding.advice.empty()) lines.push_back(printable(finding.advice));
  return lines;
}

}  // namespace encore::suite
