// The doubles that the committing lambda captures. If one is another on re-entry, code outside the regions has computed
// it from data that was not restored yet. That may be harmless, as for a time step that only the lambda uses.
#pragma once

#include <cmath>
#include <cstdio>
#include <string>
#include <vector>

#include "copy.hpp"

namespace encore::kokkos::detail {

struct CapturedNumber {
  std::int64_t word = 0;  // of the lambda
  std::int64_t bits = 0;

  double value() const {
    double number = 0;
    std::memcpy(&number, &bits, sizeof number);
    return number;
  }
};

/// We know no types, but neither an address nor a count looks like a double of everyday size.
inline bool is_everyday(const CapturedNumber& number) { return std::abs((number.bits >> 52 & 0x7ff) - 1023) < 60; }

/// `with_blanks` adds what fresh views tend to give: zero, and what comes of dividing by it.
inline void find_numbers(const Object& lambda, bool with_blanks, std::vector<CapturedNumber>& found) {
  constexpr std::size_t most = 64;
  found.clear();
  for (std::size_t i = 0; i < lambda.bytes / sizeof(Word) && (with_blanks || found.size() < most); ++i) {
    const CapturedNumber number = {static_cast<std::int64_t>(i), static_cast<std::int64_t>(word_at(lambda.address, i))};
    const bool is_blank = number.bits == 0 || (number.bits >> 52 & 0x7ff) == 0x7ff;
    if (is_everyday(number) || (with_blanks && is_blank)) found.push_back(number);
  }
}

/// Says which number has changed; empty if none has.
inline std::string changed_number(const std::vector<CapturedNumber>& then, const std::vector<CapturedNumber>& now) {
  for (const CapturedNumber& old : then) {
    for (const CapturedNumber& fresh : now) {
      // The upper half alone may be the padding after an int.
      if (fresh.word != old.word || static_cast<std::uint32_t>(fresh.bits ^ old.bits) == 0) continue;
      char text[96];
      std::snprintf(text, sizeof text, "%.17g where it captured %.17g", fresh.value(), old.value());
      return text;
    }
  }
  return {};
}

}  // namespace encore::kokkos::detail
