// Comparing what users type with the names that exist.
#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace encore {

bool equal_but_for_case(std::string_view a, std::string_view b);

/// The name that `word` may be a slip for.
std::optional<std::string_view> nearest_spelling(std::string_view word, std::span<const std::string_view> names);

}  // namespace encore
