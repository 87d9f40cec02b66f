// The signals that mpirun receives, as events.
#pragma once

#include <optional>

#include "support/descriptor.hpp"

namespace encore::coordinator {

class Signals {
 public:
  /// Blocks them for good. Construct it before any thread is started, so that all inherit the mask.
  Signals();

  /// Readable while one is pending.
  [[nodiscard]] int descriptor() const { return queue_.get(); }
  std::optional<int> take();

 private:
  Descriptor queue_;
};

/// Stops this process as an unhandled SIGTSTP would, and returns when it is continued.
void suspend_self();

}  // namespace encore::coordinator
