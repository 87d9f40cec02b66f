// How an agent is started on a host. mpirun decides that once, and agents that start others do the same.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace encore::launch {

struct Starter {
  enum class Kind : std::uint8_t {
    ssh,
    srun,
    given,
    ranks,  // another launcher has started these, and one on each host starts the agent
  };

  Kind kind = Kind::ssh;
  std::vector<std::string> words;  // of --launch-agent
};

/// The words of a command that runs `program` on `host`, with the same words and the command's own standard streams.
/// The first is to be looked for in PATH.
std::vector<std::string> words_to_start(const Starter& starter, const std::string& host,
                                        const std::vector<std::string>& program);

/// Whether the command hands its words to a shell on the host, as ssh does.
bool runs_remote_shell(const Starter& starter);

/// Whether a process for `host` is started with no command in between, since that names this machine.
bool starts_directly(const Starter& starter, const std::string& host);

}  // namespace encore::launch
