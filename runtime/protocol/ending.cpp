#include "runtime/protocol/ending.hpp"

#include <cstring>

#include "support/text.hpp"

namespace encore::protocol {

std::string describe_signal(int signal) {
  const char* name = ::sigabbrev_np(signal);
  return name != nullptr ? text("signal ", signal, " (SIG", name, ")") : text("signal ", signal);
}

std::string describe(Ending ending) {
  if (ending == unknown_ending) return "died or exited";
  return ending.signal != 0 ? "was killed by " + describe_signal(ending.signal)
                            : text("exited with status ", ending.code);
}

}  // namespace encore::protocol
