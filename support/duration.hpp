// Lengths of time as users write them.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace encore {

/// Reads seconds (90, 0.5), numbers with units (500ms, 30s, 10m, 1h30m, 2d), or Slurm's forms with a colon or a dash
/// (M:S, H:M:S, D-H, D-H:M, D-H:M:S), up to 10^9 seconds. It rounds up. An Error says what `option` takes.
std::chrono::milliseconds parse_duration(std::string_view option, std::string_view word);

/// "0.25 s"
std::string in_seconds(std::chrono::milliseconds duration);

}  // namespace encore
