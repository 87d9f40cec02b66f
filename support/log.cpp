#include "support/log.hpp"

#include <unistd.h>

namespace encore {

void log_line(std::string line) {
  line += '\n';
  [[maybe_unused]] const auto written = ::write(STDERR_FILENO, line.data(), line.size());  // nowhere to report to
}

}  // namespace encore
