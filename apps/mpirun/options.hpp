// mpirun's command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/mpirun/suite/settings.hpp"
#include "runtime/coordinator/job.hpp"

namespace encore::mpirun {

struct Request {
  coordinator::Job job;
  std::optional<suite::Settings> suite;  // to be run instead of the job
  std::string answer;                    // to --help or --version, to be printed instead of either
};

/// `words` follow the program's name. Throws an exception with a one-line text if they make no sense.
Request parse_command_line(const std::vector<std::string>& words);

}  // namespace encore::mpirun
