// What mpirun's report says of one run. docs/mpirun.md and docs/faults.md define the keys.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace encore::suite {

using Counts = std::map<std::string, std::uint64_t>;

struct Timeline {
  struct Sighting {
    double at_ms;
    int epoch;
  };

  struct Fault {
    double at_ms;
    double recovery_ms;
    int epoch;
    int deaths;
    bool recovered;
    std::vector<int> died;
    std::vector<int> restarted;
    std::vector<std::string> hosts;  // that were lost
    bool fell_back;                  // to the disk
  };

  double elapsed_ms = 0;
  int resumed_epoch = 0;
  int last_epoch = 0;
  std::vector<Sighting> epochs;  // at most 66 of them
  std::vector<Fault> faults;
};

struct Record {
  struct Rank {
    Counts calls;
    Counts steps;
    std::string latest_call;
    bool is_in_call = false;
    std::size_t prologue_lines = 0;
    std::size_t committed_lines = 0;
  };

  struct Death {
    int rank;
    int signal;
  };

  Timeline timeline;
  bool prologue_communicates = false;
  std::vector<Death> unprovoked_deaths;
  std::vector<Rank> ranks;  // none if mpirun launched no job, or was killed
  std::vector<std::string> unfired;
  std::vector<std::string> lost_hosts;
};

inline bool has_fallen_back(const Timeline& timeline) {
  return std::ranges::any_of(timeline.faults, &Timeline::Fault::fell_back);
}

inline std::uint64_t count_of(const Counts& counts, const std::string& name) {
  const auto found = counts.find(name);
  return found == counts.end() ? 0 : found->second;
}

}  // namespace encore::suite
