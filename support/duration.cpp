#include "support/duration.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "support/error.hpp"

namespace encore {
namespace {

using Milliseconds = std::optional<double>;

constexpr double second = 1000;
constexpr double minute = 60 * second;
constexpr double hour = 60 * minute;
constexpr double day = 24 * hour;
constexpr int most_seconds = 1'000'000'000;

struct Unit {
  std::string_view name;
  double length;
};

constexpr std::array units{Unit{"ms", 1},           Unit{"s", second},       Unit{"sec", second}, Unit{"secs", second},
                           Unit{"second", second},  Unit{"seconds", second}, Unit{"m", minute},   Unit{"min", minute},
                           Unit{"mins", minute},    Unit{"minute", minute},  Unit{"h", hour},     Unit{"hr", hour},
                           Unit{"minutes", minute}, Unit{"hour", hour},      Unit{"hours", hour}, Unit{"d", day},
                           Unit{"day", day},        Unit{"days", day}};

template <typename Number>
std::optional<Number> take_number(std::string_view& rest) {
  Number value{};
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
  if (error != std::errc{}) return std::nullopt;
  rest.remove_prefix(end - rest.data());
  return value;
}

bool take(std::string_view& rest, char expected) {
  if (!rest.starts_with(expected)) return false;
  rest.remove_prefix(1);
  return true;
}

Milliseconds read_seconds(std::string_view rest) {
  const auto seconds = take_number<double>(rest);
  return seconds && rest.empty() ? Milliseconds(*seconds * second) : std::nullopt;
}

/// Each unit must be smaller than the one before.
Milliseconds read_units(std::string_view rest) {
  double total = 0;
  double previous = HUGE_VAL;
  do {
    const auto count = take_number<double>(rest);
    take(rest, ' ');
    std::string name;
    for (; !rest.empty() && std::isalpha(static_cast<unsigned char>(rest.front())) != 0; rest.remove_prefix(1)) {
      name += static_cast<char>(std::tolower(static_cast<unsigned char>(rest.front())));
    }
    const auto* unit = std::ranges::find(units, name, &Unit::name);
    if (!count || *count < 0 || unit == units.end() || unit->length >= previous) return std::nullopt;
    total += *count * unit->length;
    previous = unit->length;
    take(rest, ' ');
  } while (!rest.empty());
  return total;
}

Milliseconds read_clock(std::string_view rest) {
  constexpr std::array places{hour, minute, second};
  const auto colons = std::ranges::count(rest, ':');
  const bool has_days = rest.find('-') != std::string_view::npos;
  if (colons > 2 || (colons == 0 && !has_days)) return std::nullopt;
  double total = 0;
  if (has_days) {
    const auto days = take_number<unsigned>(rest);
    if (!days || !take(rest, '-')) return std::nullopt;
    total = *days * day;
  }
  const std::span<const double> all = places;
  for (const double place : has_days ? all.first(colons + 1) : all.last(colons + 1)) {
    const auto count = take_number<unsigned>(rest);
    if (!count) return std::nullopt;
    total += *count * place;
    take(rest, ':');
  }
  return rest.empty() ? Milliseconds(total) : std::nullopt;
}

}  // namespace

std::chrono::milliseconds parse_duration(std::string_view option, std::string_view word) {
  for (const auto read : {read_seconds, read_units, read_clock}) {
    const Milliseconds length = read(word);
    if (length && *length >= 0 && *length <= most_seconds * second) {
      return std::chrono::milliseconds(std::llround(std::ceil(*length)));
    }
  }
  fail(ErrorClass::arg, option, " takes seconds from 0 to ", most_seconds,
       ", or a time such as 500ms, 10m, 1h30m, 12:00:00 or 2-00:00:00, not '", word, "'");
}

std::string in_seconds(std::chrono::milliseconds duration) {
  std::string digits = text(duration.count() / 1000, '.', std::to_string(1000 + duration.count() % 1000).substr(1));
  digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.back() == '.') digits.pop_back();
  return digits + " s";
}

}  // namespace encore
