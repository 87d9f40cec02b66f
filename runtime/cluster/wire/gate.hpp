// Takes connections, and lets through those that prove the job's secret and say who they are. Any other costs a few
// bytes and a descriptor, for a limited time, and is dropped without a word.
#pragma once

#include <list>
#include <memory>
#include <vector>

#include "runtime/cluster/wire/link.hpp"
#include "runtime/cluster/wire/messages.hpp"

namespace encore::cluster {

class Gate {
 public:
  struct Guest {
    Intro intro;
    std::unique_ptr<Link> link;  // it may have more frames already
  };

  /// `address` is as for listen_on(). So many of the job's own connections may be `expected` at once.
  Gate(agent::EventLoop& loop, const std::string& address, const agent::Secret& secret, std::size_t expected);

  [[nodiscard]] std::uint16_t port() const;
  /// Call it after each wait.
  std::vector<Guest> admit();

 private:
  struct Caller {
    std::unique_ptr<Link> link;
    agent::Clock::time_point deadline;
  };

  void take_call();

  agent::EventLoop& loop_;
  agent::Secret secret_;
  std::size_t most_callers_;
  Descriptor listener_;
  agent::Watch watch_;
  agent::Timer expiry_;
  std::list<Caller> callers_;  // oldest first
};

}  // namespace encore::cluster
