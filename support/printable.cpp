#include "support/printable.hpp"

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace encore {
namespace {

struct Character {
  std::size_t bytes = 0;  // 0 if the text does not begin with a character
  char32_t code = 0;
};

/// The C library would go by the locale, which belongs to the program.
Character first_character(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes.front());
  if (lead < 0x80) return {1, lead};
  const std::size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc0 || lead >= 0xf8 || bytes.size() < length) return {};
  char32_t code = lead & (0x7f >> length);
  for (const char next : bytes.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return {};
    code = code << 6 | (next & 0x3f);
  }
  constexpr std::array<char32_t, 5> least_of_length{0, 0, 0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  return code < least_of_length[length] || code > 0x10ffff || is_surrogate ? Character{} : Character{length, code};
}

/// The last two are no characters, and XML bars them.
bool is_control(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0xfffe || code == 0xffff;
}

bool is_plain_in_a_shell(char each) {
  const bool is_letter = (each >= 'a' && each <= 'z') || (each >= 'A' && each <= 'Z');
  return is_letter || std::string_view("0123456789_-+=.,/:@%").find(each) != std::string_view::npos;
}

}  // namespace

bool is_utf8(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t length = first_character(bytes).bytes;
    if (length == 0) return false;
    bytes.remove_prefix(length);
  }
  return true;
}

std::string printable(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string shown;
  while (!bytes.empty()) {
    const Character character = first_character(bytes);
    if (character.bytes == 0 || is_control(character.code)) {
      const auto byte = static_cast<unsigned char>(bytes.front());
      shown += text("\\x", digits[byte / 16], digits[byte % 16]);
      bytes.remove_prefix(1);
    } else {
      shown += character.code == '\\' ? "\\\\" : bytes.substr(0, character.bytes);
      bytes.remove_prefix(character.bytes);
    }
  }
  return shown;
}

std::string shell_word(std::string_view bytes) {
  if (!bytes.empty() && std::ranges::all_of(bytes, is_plain_in_a_shell)) return std::string(bytes);
  std::string shown;
  for (const char each : printable(bytes)) shown += each == '\'' ? "\\'" : std::string(1, each);
  return text(shown == bytes ? "'" : "$'", shown, '\'');
}

}  // namespace encore
