// mpirun's end of the standard streams that agents relay.
#pragma once

#include <map>
#include <optional>

#include "runtime/agent/terminal.hpp"
#include "runtime/cluster/head/lines.hpp"

namespace encore::cluster {

class StreamDesk {
 public:
  StreamDesk(agent::EventLoop& loop, agent::Terminal& terminal, Lines& lines)
      : loop_(loop), terminal_(terminal), lines_(lines) {}

  /// Rank 0 is about to get a process. Throws if its input cannot be had again.
  void rewind_input();

  void take(int node, const Opened& opened);
  void take(int node, const Written& written);
  void take(int node, const Closed& closed);
  void take(int node, const WantsInput& wish);
  /// Closes the streams of its ranks.
  void lose(int node);

  [[nodiscard]] bool has_writers() const { return !open_.empty(); }

 private:
  void send_input();

  agent::EventLoop& loop_;
  agent::Terminal& terminal_;
  Lines& lines_;
  std::map<int, int> open_;  // rank to node
  Descriptor input_;
  std::optional<agent::Watch> input_watch_;
  std::optional<int> input_node_;  // once the present process has its pipe; an earlier wish was its forerunner's
};

}  // namespace encore::cluster
