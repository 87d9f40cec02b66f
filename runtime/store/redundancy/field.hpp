// Sums of bytes in GF(2^8).
#pragma once

#include <cstdint>
#include <string_view>

namespace encore::store::redundancy {

/// Adds `factor` times `term`, which is at most a message long, to the bytes at `sum`.
void add_multiple(char* sum, std::string_view term, std::uint8_t factor);

}  // namespace encore::store::redundancy
