// Between a command's words and the line that a shell reads.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace encore::launch {

/// Splits at blanks and obeys quotes and backslashes as sh does, but expands nothing. Throws if a quote is left open.
std::vector<std::string> split_words(std::string_view line);

/// One word that sh reads as these bytes. So do csh and fish, which a user may log in with, if it has no line end.
std::string quoted_for_any_shell(std::string_view word);

}  // namespace encore::launch
