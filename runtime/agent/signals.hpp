// The signals that mpirun receives, as events.
#pragma once

#include <optional>
#include <span>

#include "support/descriptor.hpp"

namespace encore::agent {

class Signals {
 public:
  /// Blocks them for good. Construct it before any thread is started, so that all inherit the mask.
  /// `own` are meant for mpirun alone, so ranks start with them ignored: a batch system may signal every process.
  explicit Signals(std::span<const int> own);

  /// Readable while one is pending.
  [[nodiscard]] int descriptor() const { return queue_.get(); }
  std::optional<int> take();

 private:
  Descriptor queue_;
};

/// Stops this process as an unhandled SIGTSTP would, and returns when it is continued.
void suspend_self();

}  // namespace encore::agent
