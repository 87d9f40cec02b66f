// What --trace adds to the report: when each epoch came, and what each rank has done.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/agent/holdback.hpp"
#include "runtime/agent/nodes.hpp"
#include "runtime/coordinator/injector.hpp"

namespace encore::coordinator {

struct Trace {
  struct Sighting {
    std::chrono::microseconds time;
    Epoch epoch;
  };

  struct Rank {
    agent::Doings doings;
    std::optional<std::uint64_t> prologue_lines;  // these two under --output=committed
    std::optional<std::uint64_t> committed_lines;
  };

  struct Death {
    int rank;
    int signal;
  };

  std::chrono::microseconds elapsed{};
  bool prologue_communicates = false;
  std::vector<Death> unprovoked_deaths;
  std::vector<Sighting> epochs;
  std::vector<std::pair<std::string, std::uint64_t>> injections;  // each spec, and how often it fired
  std::vector<Rank> ranks;
};

class TraceRecorder {
 public:
  /// Times count from `start`.
  TraceRecorder(agent::EventLoop& loop, const agent::Nodes& nodes, agent::Clock::time_point start);

  /// Notes the epoch, if it is new. A timer does that too, ever more rarely.
  void sample();
  void note_communicating_prologue() { trace_.prologue_communicates = true; }
  void note_unprovoked_death(int rank, int signal) { trace_.unprovoked_deaths.push_back({rank, signal}); }
  /// No rank may be running.
  Trace finish(int ranks, const Injector& injector, const agent::Holdback* holdback);

 private:
  void on_timer();
  [[nodiscard]] std::chrono::microseconds elapsed() const;

  const agent::Nodes& nodes_;
  agent::Clock::time_point start_;
  Trace trace_;
  agent::Timer timer_;
};

}  // namespace encore::coordinator
