// Why a partition never yields two jobs. A node may run ranks only until half the timeout after it sent a ping that
// came back. The coordinator got that ping no earlier, and waits the whole timeout after it.
#pragma once

#include <algorithm>
#include <chrono>

namespace encore::protocol {

struct LeaseTerms {
  using Duration = std::chrono::nanoseconds;

  Duration node_timeout;

  /// So that several pings may be late before a lease lapses.
  [[nodiscard]] Duration ping_period() const { return std::min<Duration>(node_timeout / 12, std::chrono::seconds(1)); }

  /// An agent that does no work for this long stops pinging. Starting processes from a slow disk takes less.
  [[nodiscard]] Duration longest_stall() const { return 10 * node_timeout; }

  /// By the node's clock: when it must have killed its ranks.
  template <typename Time>
  [[nodiscard]] Time fence_at(Time echoed_ping_was_sent) const {
    return echoed_ping_was_sent + node_timeout / 2;
  }

  /// By the coordinator's clock: when it may replace them.
  template <typename Time>
  [[nodiscard]] Time lost_at(Time last_ping_came) const {
    return last_ping_came + node_timeout;
  }
};

}  // namespace encore::protocol
