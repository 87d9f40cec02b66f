#include "runtime/launch/lines.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>

#include "support/descriptor.hpp"
#include "support/error.hpp"
#include "support/printable.hpp"

namespace encore::launch {
namespace {

std::string read_all(const std::string& path, const std::string& origin, std::size_t max_mib) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string whole;
  for (std::array<char, 16384> piece{}; whole.size() <= max_mib << 20;) {
    const ssize_t got = file ? ::read(file.get(), piece.data(), piece.size()) : -1;
    if (got == 0) return whole;
    if (got < 0 && errno != EINTR) fail_system(origin);
    whole.append(piece.data(), std::max<ssize_t>(got, 0));
  }
  fail(ErrorClass::arg, origin, " is larger than ", max_mib, " MiB");
}

}  // namespace

std::vector<std::string> read_lines(const std::string& path, const std::string& origin, std::size_t max_mib) {
  const std::string whole = read_all(path, origin, max_mib);
  if (whole.find('\0') != std::string::npos) fail(ErrorClass::arg, origin, " is not text in UTF-8; is it UTF-16?");
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::vector<std::string> lines;
  for (std::string_view rest = whole; !rest.empty();) {
    if (rest.starts_with(byte_order_mark)) rest.remove_prefix(byte_order_mark.size());  // files are joined with cat
    rest.remove_prefix(lines.emplace_back(rest.substr(0, rest.find_first_of("\r\n"))).size());
    rest.remove_prefix(std::min<std::size_t>(rest.size(), rest.starts_with("\r\n") ? 2 : 1));
  }
  return lines;
}

std::string_view trimmed(std::string_view word) {
  constexpr std::string_view blanks = " \t\r\n";
  word.remove_prefix(std::min(word.find_first_not_of(blanks), word.size()));
  return word.substr(0, word.find_last_not_of(blanks) + 1);
}

std::vector<std::string_view> split_list(std::string_view list) {
  std::vector<std::string_view> parts;
  bool is_in_brackets = false;
  std::size_t begin = 0;
  for (std::size_t at = 0; at < list.size(); ++at) {
    if (list[at] == '[' || list[at] == ']') is_in_brackets = list[at] == '[';
    if (list[at] != ',' || is_in_brackets) continue;
    parts.push_back(trimmed(list.substr(begin, at - begin)));
    begin = at + 1;
  }
  parts.push_back(trimmed(list.substr(begin)));
  return parts;
}

std::optional<int> whole_number(std::string_view word) {
  int value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc{} || end != word.data() + word.size() || word.front() == '-') return std::nullopt;
  return value;
}

std::string cited(std::string_view word) {
  constexpr std::size_t most_shown = 80;
  return text('\'', printable(word.substr(0, most_shown)), word.size() > most_shown ? "...'" : "'");
}

}  // namespace encore::launch
