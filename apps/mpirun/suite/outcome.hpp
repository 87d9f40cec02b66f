// What the suite has found. The table and all reports are made from this alone.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "apps/mpirun/suite/difference.hpp"
#include "apps/mpirun/suite/record.hpp"
#include "apps/mpirun/suite/scenarios.hpp"

namespace encore::suite {

enum class Verdict : std::uint8_t { passed, wrong_result, hung, crashed, untestable, not_reached, not_run };

inline constexpr std::array<const char*, 7> verdict_names = {"passed",     "wrong result", "hung",   "crashed",
                                                             "untestable", "not reached",  "not run"};

inline const char* name_of(Verdict verdict) { return verdict_names[static_cast<std::size_t>(verdict)]; }

inline bool is_failure(Verdict verdict) {
  return verdict != Verdict::passed && verdict != Verdict::not_reached && verdict != Verdict::not_run;
}

/// Its texts may hold any bytes.
struct Finding {
  Verdict verdict = Verdict::not_run;
  std::string reason{};
  std::optional<Difference> difference{};
  Words whereabouts{};  // of a job that hung, by rank: "in MPI_Recv"
  Words log{};          // the last lines of stderr, or of a check's output
  std::string advice{};
};

struct Outcome {
  Scenario scenario;
  Finding finding{};
  Timeline timeline{};
  std::string repeat{};  // these two for a failure
  std::string folder{};
};

/// All about one program.
struct Assessment {
  std::string name;
  Words command{};
  int ranks = 0;
  Words notes{};
  std::vector<Outcome> outcomes{};  // the first is that of the runs without faults
};

struct Results {
  std::vector<Assessment> assessments;
  Words notes;
  std::string folder;
  double elapsed_ms = 0;
  int status = 0;
};

/// Of the scenarios, and of the runs without faults unless those passed.
using Tally = std::array<int, verdict_names.size()>;
Tally tally(const std::vector<Assessment>& assessments);
int count_failures(const Tally& counts);
inline int count_of(const Tally& counts, Verdict verdict) { return counts[static_cast<std::size_t>(verdict)]; }

// These are fit to be shown.

/// "47 passed, 2 hung"
std::string summarize(const Tally& counts);
/// The whole suite's answer, in one sentence.
std::string conclusion(const Results& results);
/// "12 ms" or "3.4 s"
std::string rounded_time(double milliseconds);
/// What a finding holds besides its reason.
Words evidence(const Finding& finding);

}  // namespace encore::suite
