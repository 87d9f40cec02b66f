// Text as people type it: files of lines, lists and numbers.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace encore::launch {

/// The lines of a file or a pipe, with any kind of line end and no byte order mark. An Error begins with `origin`.
std::vector<std::string> read_lines(const std::string& path, const std::string& origin, std::size_t max_mib);

std::string_view trimmed(std::string_view word);

/// Splits at the commas that are outside brackets, and trims the parts.
std::vector<std::string_view> split_list(std::string_view list);

/// Nothing unless it is all digits, and fits.
std::optional<int> whole_number(std::string_view word);

/// For messages: printable, in quotes, and cut short if it is long.
std::string cited(std::string_view word);

}  // namespace encore::launch
