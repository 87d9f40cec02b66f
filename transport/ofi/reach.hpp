// What the kernel knows of a port's TCP connections, and the provider does not tell: it takes a quarter of an hour to
// give up on a host that is cut off, and it cannot tell such a host from a process that is stopped in a debugger.
#pragma once

#include <chrono>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "transport/ofi/port.hpp"

namespace encore::ofi {

enum class Reach : std::uint8_t {
  unknown,    // also for every provider that is not TCP
  connected,  // the peer's kernel has accepted a connection, whether or not the peer has
  silent,     // its host has left repeated transmissions unanswered
};

/// Of one moment.
class ReachSurvey {
 public:
  ReachSurvey(const Port& port, std::chrono::milliseconds least_silence);

  [[nodiscard]] Reach of(std::string_view port_name) const;
  [[nodiscard]] std::size_t connections() const { return connected_.size(); }

 private:
  std::set<std::string> silent_hosts_;
  std::set<std::pair<std::string, int>> connected_;
};

}  // namespace encore::ofi
