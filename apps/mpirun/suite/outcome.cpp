#include "apps/mpirun/suite/outcome.hpp"

#include <cmath>
#include <map>

#include "support/printable.hpp"
#include "support/text.hpp"

namespace encore::suite {
namespace {

/// "ranks 0-3, 7", from sorted numbers.
std::string list_ranks(const std::vector<std::size_t>& ranks) {
  std::string list;
  for (std::size_t at = 0; at < ranks.size(); ++at) {
    if (at == 0 || ranks[at - 1] + 1 != ranks[at]) {
      list += text(at == 0 ? "" : ", ", ranks[at]);
    } else if (at + 1 == ranks.size() || ranks[at] + 1 != ranks[at + 1]) {
      list += text('-', ranks[at]);
    }
  }
  return (ranks.size() == 1 ? "rank " : "ranks ") + list;
}

}  // namespace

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
  std::map<std::string, std::vector<std::size_t>> ranks_at;
  for (std::size_t rank = 0; rank < finding.whereabouts.size(); ++rank)
    ranks_at[finding.whereabouts[rank]].push_back(rank);
  for (const auto& [place, ranks] : ranks_at) lines.push_back(text(list_ranks(ranks), ": ", printable(place)));
  for (const std::string& line : finding.log) lines.push_back("| " + printable(line));
  if (!finding.advice.empty()) lines.push_back(printable(finding.advice));
  return lines;
}

}  // namespace encore::suite
