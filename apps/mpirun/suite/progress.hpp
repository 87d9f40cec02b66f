// One line on stderr that says how far the suite is. A terminal has it redrawn; a log gets it every few seconds.
#pragma once

#include <string>

#include "runtime/agent/event_loop.hpp"

namespace encore::suite {

class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { erase(); }

  void show(std::string state);
  /// Brings its clock up to date.
  void refresh();
  /// Before anything else is printed.
  void erase();

 private:
  bool is_terminal_;
  agent::Clock::time_point start_ = agent::Clock::now();
  agent::Clock::time_point next_log_ = start_;
  std::string state_;
  std::string drawn_;
};

}  // namespace encore::suite
