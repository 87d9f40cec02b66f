// Starts one process.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <array>
#include <stdexcept>
#include <string>
#include <vector>

#include "runtime/agent/binding.hpp"
#include "runtime/agent/lifeline.hpp"

namespace encore::agent {

struct Command {
  std::string path;
  std::vector<std::string> arguments;    // from argv[0] on
  std::vector<std::string> environment;  // NAME=value
  std::string directory;                 // empty for the agent's own
};

/// A program cannot be started. The status is a shell's: 127 if it is missing, else 126.
class LaunchError : public std::runtime_error {
 public:
  LaunchError(int status, const std::string& what) : std::runtime_error(what), status_(status) {}
  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

struct SpawnRequest {
  const Command& command;
  std::vector<std::string> extra_environment;
  std::array<int, 3> streams;  // its stdin, stdout and stderr
  const CpuList& cpus;
  rlimit open_files;
};

/// Returns once the program runs, as the leader of a new process group that is tied to `lifeline`.
pid_t spawn(const SpawnRequest& request, const Lifeline& lifeline);

}  // namespace encore::agent
