#pragma once

#include <string>

namespace encore {

/// Writes `line` and a newline to standard error in one piece, past stdio.
void log_line(std::string line);

}  // namespace encore
