#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace encore {

/// The bytes that this process can still get without swapping, by the machine's count and by that of each of its
/// control groups; nothing if none can be read. `root` stands before /proc and /sys.
std::optional<std::uint64_t> memory_headroom(const std::string& root = "");

}  // namespace encore
