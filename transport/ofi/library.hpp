// Libraries that only a job on several nodes loads.
#pragma once

#include <csignal>
#include <string>
#include <utility>
#include <vector>

namespace encore::ofi {

/// It is never unloaded.
class Library {
 public:
  /// Loads the first of `files` that can be loaded. `advice` ends the error if none can.
  Library(const std::vector<std::string>& files, const char* advice);

  template <typename Function>
  [[nodiscard]] Function* function(const char* name) const {
    return reinterpret_cast<Function*>(find(name));
  }

 private:
  [[nodiscard]] void* find(const char* name) const;

  void* handle_ = nullptr;
  std::string file_;
};

/// Puts back the process's signal handlers and environment, which libfabric's providers change as they start.
class Quarantine {
 public:
  Quarantine();
  Quarantine(const Quarantine&) = delete;
  Quarantine& operator=(const Quarantine&) = delete;
  ~Quarantine();

  /// Sets a variable until the end, unless the user has set it.
  static void suggest(const char* name, const char* value);

 private:
  std::vector<std::pair<int, struct sigaction>> handlers_;
  std::vector<std::string> variables_;
};

}  // namespace encore::ofi
