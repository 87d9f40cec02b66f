#include "apps/mpirun/suite/symptoms.hpp"

#include <csignal>

#include "support/duration.hpp"
#include "support/text.hpp"

namespace encore::suite {
namespace {

constexpr std::string_view mpiruns_own = "mpirun: ";  // the ranks' lines have tags

/// The last line of mpirun's that goes on with `start`, from there on.
std::optional<std::string> last_said(const Run& run, std::string_view start = "") {
  std::optional<std::string> last;
  const std::string lead = text(mpiruns_own, start);
  for (const std::string_view line : lines_of(run.errors)) {
    if (line.starts_with(lead)) last = line.substr(mpiruns_own.size());
  }
  return last;
}

Words whereabouts_of(const Record& record) {
  Words places;
  for (const Record::Rank& rank : record.ranks) {
    places.push_back(rank.latest_call.empty()
                         ? "before its first call"
                         : text(rank.is_in_call ? "in " : "in its own code, after ", rank.latest_call));
  }
  return places;
}

/// Without the line that is the finding's reason.
Words log_besides(const Run& run, const std::string& reason) {
  Words log = last_lines(run.errors);
  std::erase(log, text(mpiruns_own, reason));
  return log;
}

}  // namespace

bool has_timed_out(const Run& run) {
  return run.exit.cut == Exit::Cut::too_slow || (run.exit.ending.code == 124 && last_said(run, "the job timed out"));
}

std::optional<Finding> find_bad_ending(const Run& run) {
  if (run.exit.cut == Exit::Cut::too_much_output) {
    return Finding{Verdict::wrong_result, text("it printed more than the limit of ", max_stream_bytes >> 20, " MiB")};
  }
  if (has_timed_out(run)) {
    Finding finding{Verdict::hung, "it did not end in " + in_seconds(run.limit), {}, whereabouts_of(run.record)};
    finding.log = log_besides(run, last_said(run, "the job timed out").value_or(""));
    if (!run.record.timeline.faults.empty() && !run.record.timeline.faults.back().recovered) {
      finding.advice = "The recovery waits for every survivor. Does each loop end when a call returns MPIX_TRY_RELOAD?";
    }
    return finding;
  }
  if (run.exit.ending == protocol::Ending{} && !run.record.ranks.empty()) return std::nullopt;
  const std::string said = last_said(run).value_or("");
  const int status = exit_status(run.exit.ending);
  const bool is_own_verdict = said.ends_with(text("status ", status, " after MPI_Finalize"));
  const bool is_explained = run.exit.ending.signal == 0 && !said.empty();
  return Finding{.verdict = is_own_verdict ? Verdict::wrong_result : Verdict::crashed,
                 .reason = is_explained ? text("status ", status, ": ", said) : "mpirun " + describe(run.exit.ending),
                 .log = log_besides(run, is_explained ? said : "")};
}

std::optional<Finding> find_refused_checkpoint(const Run& run) {
  auto said = last_said(run, "checkpoint failed: ");
  // Under a fatal error handler, another rank can end the job before rank 0 has told mpirun.
  const std::string last = last_said(run).value_or("");
  const std::string_view error = "nothing was committed: ";
  if (const std::size_t at = last.find(error); !said && at != std::string::npos) {
    said = "checkpoint failed: " + last.substr(at + error.size());
  }
  if (!said) return std::nullopt;
  return Finding{.verdict = Verdict::wrong_result,
                 .reason = "a " + *said,
                 .advice = "A checkpoint that fails saves nothing; see rules 6 and 10 in docs/stages.md."};
}

std::optional<Finding> find_deaf_loop(const Run& run) {
  const std::size_t end = run.errors.find(", which returns MPIX_TRY_RELOAD; it is started again");
  const std::string_view lead = "encore: ";
  const std::size_t start = end == std::string::npos ? end : run.errors.rfind(lead, end);
  if (start == std::string::npos) return std::nullopt;
  return Finding{.verdict = Verdict::hung,
                 .reason = text(run.errors.substr(start + lead.size(), end - start - lead.size()),
                                " and never looks at its error"),
                 .advice = "Encore killed it after a million such calls. Leave the loop on MPIX_TRY_RELOAD."};
}

std::optional<Finding> find_unprovoked_death(const Run& run) {
  if (run.record.unprovoked_deaths.empty()) return std::nullopt;
  const auto [rank, signal] = run.record.unprovoked_deaths.front();
  const bool may_be_with_node = signal == SIGKILL && !run.record.lost_hosts.empty();
  return Finding{
      .verdict = Verdict::crashed,
      .reason = text("rank ", rank, " died of ", protocol::describe_signal(signal), ", which was not injected"),
      .log = last_lines(run.errors),
      .advice = may_be_with_node
                    ? "If a node was lost that was only slow, give a longer --node-timeout."
                    : "A survivor keeps its memory: look for a pointer that the way out of the loop left stale."};
}

}  // namespace encore::suite
