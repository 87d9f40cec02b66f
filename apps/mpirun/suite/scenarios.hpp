// Chooses the faults to try, from what a program did without any.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/mpirun/suite/profile.hpp"
#include "apps/mpirun/suite/settings.hpp"

namespace encore::suite {

/// A rank dies with a whole interval's work uncommitted, and the job goes back to that interval's start.
struct LostInterval {
  int rank;
  std::uint64_t epoch;
};

struct Scenario {
  std::string group;
  std::string name;
  Words specs{};            // for --inject
  bool needs_disk = false;  // for a flush
  bool ends_job = false;    // mpirun itself is the victim, and a second one resumes
  std::optional<LostInterval> loses{};
  int tries = 1;            // until one fails
  Words lost_hosts{};       // it is not reached unless the job loses these
  bool falls_back = false;  // nor unless the job goes back to an epoch on the disk
  Time idle_time{};         // for which its faults may hold up the job
};

inline Scenario without_faults() { return {"reference", "without faults"}; }

/// By group. The user's own injections, if there are any, make up the only one.
std::vector<Scenario> choose_scenarios(const Settings& settings, const Profile& profile);

/// Their indices, with the groups taking turns, so that any beginning of the list is varied.
std::vector<std::size_t> in_varied_order(const std::vector<Scenario>& scenarios);

/// The ranks that are killed one by one: all of a small job.
std::vector<int> sample_ranks(const Settings& settings, int ranks);

}  // namespace encore::suite
