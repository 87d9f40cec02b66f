// The commands, such as ssh, by which mpirun or an agent starts further agents. Each gets its invitation on standard
// input, so the secret is in no command line and no environment.
#pragma once

#include <sys/resource.h>

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "runtime/agent/event_loop.hpp"
#include "runtime/agent/process_handle.hpp"
#include "runtime/cluster/wire/messages.hpp"
#include "runtime/protocol/cluster/roster.hpp"

namespace encore::cluster {

/// mpirun runs as an agent if this is its one argument.
inline constexpr std::string_view agent_flag = "--be-agent";

/// What a new agent finds on its standard input.
Invitation read_invitation();

class Recruits {
 public:
  explicit Recruits(agent::EventLoop& loop) : loop_(loop) {}
  Recruits(const Recruits&) = delete;
  Recruits& operator=(const Recruits&) = delete;
  /// Kills the commands, unless they have been let go.
  ~Recruits();

  /// The invitation is for any node. An Error names the host.
  void start(const Recruit& order, Invitation invitation);
  /// Why a command has failed, with the host and the command's last words.
  [[nodiscard]] std::optional<std::string> failure();
  /// The last words of a node's command, if that is one of these.
  [[nodiscard]] std::string last_words(int node) const;

  /// All have joined. What the commands have said so far, such as a login's banner, is dropped.
  void settle();
  /// What they have said since.
  std::vector<std::string> take_lines();
  /// They outlive this object: a node's loss must not take the nodes below it.
  void let_go() { commands_.clear(); }
  /// The command for a lost node may never end.
  [[nodiscard]] bool have_ended(const protocol::Roster& roster) const;

 private:
  struct Command {
    int node = 0;
    std::string host;
    std::string name;
    std::optional<agent::ProcessHandle> process;
    std::optional<agent::Watch> process_watch;  // until it has ended
    Descriptor output;
    std::optional<agent::Watch> output_watch;
    std::string said;
  };

  void start_one(const std::string& host, const std::vector<std::string>& words, const Invitation& invitation);
  static std::size_t read_output(Command& command);

  agent::EventLoop& loop_;
  std::list<Command> commands_;
};

}  // namespace encore::cluster
