// What --trace adds to the report: when each epoch came, and what each rank has done.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/agent/agent.hpp"
#include "runtime/coordinator/injector.hpp"

namespace encore::coordinator {

struct Trace {
  struct Sighting {
    std::chrono::microseconds time;
    Epoch epoch;
  };

  struct Rank {
    std::map<std::string, std::uint64_t> calls;
    std::map<std::string, std::uint64_t> steps;
    std::string latest_call;
    bool is_in_call = false;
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
  /// Times count from `start`. No rank may have been started.
  TraceRecorder(agent::EventLoop& loop, agent::Agent& agent, agent::Clock::time_point start);

  /// Notes the epoch, if it is new. A timer does that too, ever more rarely.
  void sample();
  void note_communicating_prologue() { trace_.prologue_communicates = true; }
  void note_unprovoked_death(int rank, int signal) { trace_.unprovoked_deaths.push_back({rank, signal}); }
  /// No rank may be running.
  Trace finish(const Injector& injector);

 private:
  void on_timer();
  [[nodiscard]] std::chrono::microseconds elapsed() const;

  agent::Agent& agent_;
  agent::Clock::time_point start_;
  Trace trace_;
  agent::Timer timer_;
};

}  // namespace encore::coordinator
