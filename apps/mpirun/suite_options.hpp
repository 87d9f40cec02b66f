// Divides a command line between the fault suite and the runs that it starts.
#pragma once

#include <string>
#include <vector>

#include "apps/mpirun/suite/settings.hpp"
#include "runtime/coordinator/job.hpp"

namespace encore::mpirun {

/// An option with its values, or a section's program with its arguments.
struct Phrase {
  std::string option;              // with two dashes if it is long; empty for a program
  std::vector<std::string> words;  // as they were written
};

/// Adds the job to the suite's own settings. Throws if an option cannot go with the suite.
suite::Settings complete_suite(suite::Settings settings, const coordinator::Job& job,
                               const std::vector<Phrase>& phrases);

/// Throws if an option means something only to the suite.
void refuse_suite_options(const std::vector<Phrase>& phrases);

}  // namespace encore::mpirun
