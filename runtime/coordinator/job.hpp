// A job as its user asked for it.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/agent/binding.hpp"
#include "runtime/coordinator/injection.hpp"
#include "runtime/protocol/recovery.hpp"

namespace encore::coordinator {

using Variables = std::map<std::string, std::string>;

/// One part of `a : b`.
struct Section {
  int ranks = 1;
  std::vector<std::string> command;
  Variables variables;    // over the job's
  std::string directory;  // empty for mpirun's own
};

struct Job {
  std::vector<Section> sections;
  Variables variables;  // over mpirun's own
  agent::BindTo bind_to = agent::BindTo::share;
  bool tags_output = false;
  std::optional<std::chrono::milliseconds> timeout;
  std::chrono::milliseconds grace{3000};  // from a forwarded SIGINT or SIGTERM to SIGKILL
  protocol::RecoveryPolicy recovery;
  std::vector<Injection> injections;
  std::optional<std::string> report_path;
};

inline int count_ranks(const Job& job) {
  int ranks = 0;
  for (const Section& section : job.sections) ranks += section.ranks;
  return ranks;
}

/// Runs the job to its end, and returns mpirun's exit status. It takes over the process's signals and children.
int run(const Job& job);

}  // namespace encore::coordinator
