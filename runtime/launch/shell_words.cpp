#include "runtime/launch/shell_words.hpp"

#include "runtime/launch/lines.hpp"
#include "support/error.hpp"
#include "support/printable.hpp"

namespace encore::launch {

std::vector<std::string> split_words(std::string_view line) {
  const auto is_one_of = [](char each, std::string_view set) { return set.find(each) != std::string_view::npos; };
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char each = line[at];
    const bool escapes =
        each == '\\' && at + 1 < line.size() && (quote == 0 || (quote == '"' && is_one_of(line[at + 1], "$`\"\\\n")));
    if (escapes && line[at + 1] == '\n') {
      ++at;
      continue;
    }
    if (quote == 0 && is_one_of(each, " \t\n")) {
      is_in_word = false;
      continue;
    }
    if (!is_in_word) words.emplace_back();
    is_in_word = true;
    if (escapes) {
      words.back() += line[++at];
    } else if (quote == 0 && is_one_of(each, "'\"")) {
      quote = each;
    } else if (each == quote) {
      quote = 0;
    } else {
      words.back() += each;
    }
  }
  if (quote != 0) fail(ErrorClass::arg, "a quote is left open in ", cited(line));
  return words;
}

std::string quoted_for_any_shell(std::string_view word) {
  if (shell_word(word) == word && word.find_first_of("=%") == std::string_view::npos) return std::string(word);
  std::string quoted = "'";
  for (const char each : word) {
    const bool is_read_in_quotes = each == '\'' || each == '!' || each == '\\';
    quoted += is_read_in_quotes ? text("'\\", each, '\'') : text(each);
  }
  return quoted + '\'';
}

}  // namespace encore::launch
