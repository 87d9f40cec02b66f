#include <cmath>

#include "apps/mpirun/suite/markup.hpp"
#include "apps/mpirun/suite/reports.hpp"
#include "support/text.hpp"

namespace encore::suite {
namespace {

struct JunitTotals {
  int tests = 0;
  int failures = 0;
  int errors = 0;
  int skipped = 0;
  double elapsed_ms = 0;

  void add(const Outcome& outcome) {
    const Verdict verdict = outcome.finding.verdict;
    ++tests;
    if (verdict != Verdict::passed)
      ++(verdict == Verdict::untestable ? errors : is_failure(verdict) ? failures : skipped);
    elapsed_ms += outcome.timeline.elapsed_ms;
  }
};

std::string time_attribute(double milliseconds) {
  const long whole = std::lround(milliseconds);
  return text(" time=\"", whole / 1000, '.', text(1000 + whole % 1000).substr(1), '"');
}

std::string total_attributes(const JunitTotals& totals) {
  return text(" tests=\"", totals.tests, "\" failures=\"", totals.failures, "\" errors=\"", totals.errors,
              "\" skipped=\"", totals.skipped, '"', time_attribute(totals.elapsed_ms));
}

std::string test_case(const Assessment& assessment, const Outcome& outcome) {
  const Finding& finding = outcome.finding;
  const std::string head =
      text("    <testcase classname=\"", escaped_bytes(assessment.name), '.', outcome.scenario.group, "\" name=\"",
           escaped_bytes(outcome.scenario.name), '"', time_attribute(outcome.timeline.elapsed_ms));
  if (finding.verdict == Verdict::passed) return head + "/>\n";
  const std::string message = text(" message=\"", name_of(finding.verdict), ": ", escaped_bytes(finding.reason), '"');
  if (!is_failure(finding.verdict)) return text(head, "><skipped", message, "/></testcase>\n");
  std::string body;
  for (const std::string& line : evidence(finding)) body += escaped(line) + '\n';
  const char* element = finding.verdict == Verdict::untestable ? "error" : "failure";
  return text(head, "><", element, " type=\"", name_of(finding.verdict), '"', message, '>', body, "To repeat it:\n",
              escaped(outcome.repeat), "</", element, "></testcase>\n");
}

}  // namespace

std::string as_junit(const Results& results) {
  JunitTotals overall;
  std::string suites;
  for (const Assessment& assessment : results.assessments) {
    JunitTotals totals;
    std::string cases;
    for (const Outcome& outcome : assessment.outcomes) {
      totals.add(outcome);
      overall.add(outcome);
      cases += test_case(assessment, outcome);
    }
    suites += text("  <testsuite name=\"", escaped_bytes(assessment.name), '"', total_attributes(totals), ">\n", cases,
                   "  </testsuite>\n");
  }
  return text("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"fault suite\"", total_attributes(overall),
              ">\n", suites, "</testsuites>\n");
}

}  // namespace encore::suite
