// Under --output=committed a rank writes marks into the pipe of its own stdout, which tell the agent where in the
// output each epoch ends. A mark is one atomic write: the job's secret, which no program prints by chance, and a
// number.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "support/ids.hpp"

namespace encore::runtime {

/// A mark's bytes before the number. The first byte is rare in text, and so is cheap to look for.
inline std::string mark_prefix(std::string_view secret) { return "\x1e" + std::string(secret); }

inline constexpr std::size_t mark_number_bytes = sizeof(Epoch);

/// Says that `attempted` holds all that came before, if it is committed. Epoch 0 marks the end of the prologue.
inline std::string output_mark(std::string_view secret, Epoch attempted) {
  return mark_prefix(secret).append(reinterpret_cast<const char*>(&attempted), mark_number_bytes);
}

inline Epoch marked_epoch(std::string_view number) {
  Epoch epoch{};
  std::memcpy(&epoch, number.data(), mark_number_bytes);
  return epoch;
}

}  // namespace encore::runtime
