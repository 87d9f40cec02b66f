#include "apps/mpirun/suite/patterns.hpp"

#include <algorithm>
#include <array>

#include "support/error.hpp"
#include "support/printable.hpp"

namespace encore::suite {
namespace {

/// The C library knows \s, \w and \b, but would take \d for the letter.
std::string spell_out_digits(std::string_view pattern) {
  std::string spelled;
  int brackets = 0;
  while (!pattern.empty()) {
    const bool is_escape = pattern.starts_with("\\d") || (pattern.starts_with('\\') && brackets == 0);
    const std::string_view token = pattern.substr(0, is_escape ? 2 : 1);
    if (token == "[" && (brackets == 0 || pattern.starts_with("[:"))) ++brackets;
    if (token == "]" && brackets > 0) --brackets;
    spelled += token != "\\d" ? token : brackets > 0 ? "0-9" : "[0-9]";
    pattern.remove_prefix(token.size());
  }
  return spelled;
}

}  // namespace

void Patterns::add(const std::string& pattern) {
  auto regex = std::make_unique<regex_t>();
  if (const int error = ::regcomp(regex.get(), spell_out_digits(pattern).c_str(), REG_EXTENDED | REG_NOSUB)) {
    std::array<char, 128> cause{};
    ::regerror(error, regex.get(), cause.data(), cause.size());
    fail(ErrorClass::arg, "--ignore takes an extended regular expression, not ", shell_word(pattern), ": ",
         cause.data());
  }
  compiled_.emplace_back(regex.release(), [](regex_t* done) {
    ::regfree(done);
    delete done;
  });
}

bool Patterns::match(std::string_view line) const {
  if (compiled_.empty()) return false;
  std::string subject(line);
  std::ranges::replace(subject, '\0', '\1');  // which would end the text
  return std::ranges::any_of(
      compiled_, [&](const auto& regex) { return ::regexec(regex.get(), subject.c_str(), 0, nullptr, 0) == 0; });
}

}  // namespace encore::suite
