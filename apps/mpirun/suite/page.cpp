#include <span>

#include "apps/mpirun/suite/chart.hpp"
#include "apps/mpirun/suite/commands.hpp"
#include "apps/mpirun/suite/markup.hpp"
#include "apps/mpirun/suite/reports.hpp"
#include "support/text.hpp"

namespace encore::suite {
namespace {

constexpr const char* page_head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --ink: #1d2430; --faint: #5b6573; --paper: #fff; --panel: #f3f5f8; --rule: #dde2e9;
  --even: #d5e3f4; --odd: #afc9ea; --good: #17703a; --bad: #c01c28; --open: #8a5a00; --recovery: #f7c35c; --stuck: #f5b5b5 }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ee; --faint: #9aa5b4; --paper: #14181e; --panel: #1f252e;
  --rule: #303844; --even: #263a55; --odd: #38557d; --good: #62d18b; --bad: #ff7b84; --open: #e9b44c; --recovery: #8d6516;
  --stuck: #692a30 } }
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 1180px;
  margin: 0 auto; padding: 12px 20px 48px }
h1 { font-size: 24px; margin: 12px 0 0 } h2 { font-size: 20px; margin: 32px 0 6px; overflow-wrap: anywhere }
h3 { font-size: 15px; margin: 26px 0 4px } p { margin: 6px 0; overflow-wrap: anywhere } a { color: inherit }
pre { background: var(--panel); padding: 8px 10px; margin: 6px 0; border-radius: 4px; font-size: 12.5px;
  white-space: pre-wrap; overflow-wrap: anywhere }
.repeat { user-select: all } .answer { font-size: 18px; font-weight: 600 } small, .note { color: var(--faint) }
small { display: block; font: 11.5px/1.5 monospace; overflow-wrap: anywhere }
.good { color: var(--good) } .bad { color: var(--bad) } .open { color: var(--open) }
article { display: grid; grid-template-columns: minmax(0, 1fr) minmax(0, 2fr); gap: 2px 16px; padding: 8px 0;
  border-top: 1px solid var(--rule); align-items: start }
article b { margin-right: 6px } article > section { grid-column: 1 / -1 }
@media (max-width: 760px) { article { grid-template-columns: minmax(0, 1fr) } }
table { border-collapse: collapse; margin: 12px 0 } th, td { text-align: right; padding: 2px 0 2px 22px }
tr { border-bottom: 1px solid var(--rule) } th:first-child { text-align: left; padding: 0; font-weight: 400 }
svg text { font-size: 10px; fill: var(--faint) } .end { text-anchor: end }
.even { stroke: var(--even) } .odd { stroke: var(--odd) } .recovery { stroke: var(--recovery) } .stuck { stroke: var(--stuck) }
.died { stroke: var(--bad); stroke-width: 2.4; stroke-linecap: round } .born { fill: var(--good) }
.key span { margin-right: 18px; white-space: nowrap } .key svg { width: 20px; height: 12px; margin-right: 5px }
</style>
)";

constexpr const char* page_key = R"(<p class="key note">
<span><svg><path class="even" stroke-width="12" d="M0 6h10"/><path class="odd" stroke-width="12" d="M10 6h10"/></svg>epochs</span>
<span><svg><path class="died" d="M14 6m-4-4 8 8m0-8-8 8"/></svg>died</span>
<span><svg><path class="recovery" stroke-width="12" d="M0 6h20"/></svg>recovering</span>
<span><svg><path class="born" d="M12 6m0-5 7 5-7 5z"/></svg>new process</span>
<span><svg><path class="stuck" stroke-width="12" d="M0 6h20"/></svg>never recovered</span></p>
)";

const char* tone_of(Verdict verdict) {
  return verdict == Verdict::passed ? "good" : is_failure(verdict) ? "bad" : "open";
}

std::string note_paragraphs(const Words& notes) {
  std::string html;
  for (const std::string& note : notes) html += text(R"(<p class="note">)", escaped_bytes(note), "</p>\n");
  return html;
}

std::string lost_nodes_of(const Timeline& timeline) {
  std::string list;
  for (const Timeline::Fault& fault : timeline.faults) {
    for (const std::string& host : fault.hosts) list += text(list.empty() ? "Lost " : ", ", escaped_bytes(host));
  }
  if (list.empty()) return list;
  return text(R"(<p class="note">)", list, has_fallen_back(timeline) ? ", and went back to the disk" : "", ".</p>");
}

std::string article_on(const Outcome& outcome, int ranks) {
  const Finding& finding = outcome.finding;
  std::string html = text("<article><div><b class=\"", tone_of(finding.verdict), "\">", name_of(finding.verdict),
                          "</b> ", escaped_bytes(outcome.scenario.name));
  for (const std::string& spec : outcome.scenario.specs) html += text("<small>", escaped_bytes(spec), "</small>");
  html += lost_nodes_of(outcome.timeline);
  const std::string chart = draw_timeline(outcome.timeline, ranks);
  const std::string reason = finding.reason.empty() ? "" : text("<p>", escaped_bytes(finding.reason), "</p>");
  if (!is_failure(finding.verdict)) return text(html, "</div><div>", chart, reason, "</div></article>\n");

  std::string lines;
  for (const std::string& line : evidence(finding)) lines += escaped(line) + '\n';
  return text(html, "</div><div>", chart, "</div><section>", reason,
              lines.empty() ? "" : text("<pre>", lines, "</pre>"), R"(<p class="note">Its files are in )",
              escaped_bytes(outcome.folder), R"(. To repeat it:</p><pre class="repeat">)", escaped(outcome.repeat),
              "</pre></section></article>\n");
}

/// Verdicts by group, which often shows at a glance what kind of fault the program does not survive.
std::string overview_of(const Assessment& assessment) {
  std::vector<std::pair<std::string, Tally>> groups;
  Tally totals{};
  for (const Outcome& outcome : std::span(assessment.outcomes).subspan(1)) {
    if (groups.empty() || groups.back().first != outcome.scenario.group)
      groups.emplace_back(outcome.scenario.group, Tally{});
    ++groups.back().second[static_cast<std::size_t>(outcome.finding.verdict)];
    ++totals[static_cast<std::size_t>(outcome.finding.verdict)];
  }
  if (groups.size() < 2) return "";
  std::string html = R"(<div style="overflow-x: auto"><table><tr><th></th>)";
  for (const auto& [group, counts] : groups) html += text("<th>", group, "</th>");
  for (std::size_t index = 0; index < totals.size(); ++index) {
    if (totals[index] == 0) continue;
    html += text("</tr><tr class=\"", tone_of(static_cast<Verdict>(index)), "\"><th>", verdict_names[index], "</th>");
    for (const auto& [group, counts] : groups)
      html += text("<td>", counts[index] == 0 ? "" : text(counts[index]), "</td>");
  }
  return html + "</tr></table></div>\n";
}

std::string failures_of(const Assessment& assessment) {
  std::string html;
  for (const Outcome& outcome : assessment.outcomes) {
    if (is_failure(outcome.finding.verdict)) html += article_on(outcome, assessment.ranks);
  }
  return html.empty() ? html : text("<h3>", escaped_bytes(assessment.name), ": failures</h3>\n", html);
}

std::string all_but_failures_of(const Assessment& assessment) {
  std::string html;
  std::string group;
  for (const Outcome& outcome : assessment.outcomes) {
    if (is_failure(outcome.finding.verdict)) continue;
    if (std::exchange(group, outcome.scenario.group) != outcome.scenario.group) {
      html += text("<h3>", escaped_bytes(assessment.name), ": ", group, "</h3>\n");
    }
    html += article_on(outcome, assessment.ranks);
  }
  return html;
}

}  // namespace

std::string as_page(const Results& results) {
  const char* tone = results.status == 0 ? "good" : count_failures(tally(results.assessments)) != 0 ? "bad" : "open";
  std::string html =
      text(page_head, "<title>Fault suite: ", conclusion(results), "</title>\n<h1>Fault suite</h1>\n",
           "<p class=\"answer ", tone, "\">", conclusion(results), "</p>\n", note_paragraphs(results.notes));
  std::string failures;
  std::string details;
  for (std::size_t index = 0; index < results.assessments.size(); ++index) {
    const Assessment& assessment = results.assessments[index];
    html += text("<h2><a href=\"#program-", index, "\">", escaped_bytes(assessment.name), "</a></h2>\n<pre>mpirun ",
                 escaped(shell_line(assessment.command)), "</pre>\n", overview_of(assessment),
                 note_paragraphs(assessment.notes));
    failures += failures_of(assessment);
    details += text("<div id=\"program-", index, "\">\n", all_but_failures_of(assessment), "</div>\n");
  }
  return text(html, "<h2>Timelines</h2>\n", page_key, failures, details, "</html>\n");
}

}  // namespace encore::suite
