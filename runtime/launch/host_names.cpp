#include "runtime/launch/host_names.hpp"

#include <arpa/inet.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "runtime/launch/lines.hpp"
#include "support/error.hpp"
#include "support/spelling.hpp"
#include "transport/directory.hpp"

namespace encore::launch {
namespace {

constexpr std::size_t max_name_bytes = 255;
constexpr std::size_t max_names = transport::max_job_processes;

bool is_plain_name(std::string_view name) {
  const auto is_allowed = [](char each) {
    const bool is_letter = (each >= 'a' && each <= 'z') || (each >= 'A' && each <= 'Z');
    return is_letter || (each >= '0' && each <= '9') || each == '.' || each == '-' || each == '_';
  };
  return !name.empty() && name.front() != '-' && name.front() != '.' && std::ranges::all_of(name, is_allowed);
}

std::string ipv6_name(std::string_view pattern) {
  std::string_view bare = pattern;
  if (bare.starts_with('[') && bare.ends_with(']')) bare = bare.substr(1, bare.size() - 2);
  const std::string digits(bare.substr(0, bare.find('%')));
  const std::string_view zone = bare.substr(digits.size());
  in6_addr address{};
  if (::inet_pton(AF_INET6, digits.c_str(), &address) != 1 || (!zone.empty() && !is_plain_name(zone.substr(1)))) {
    fail(ErrorClass::arg, cited(pattern), " is not an IPv6 address");
  }
  std::array<char, INET6_ADDRSTRLEN> shortest{};
  return text(::inet_ntop(AF_INET6, &address, shortest.data(), shortest.size()), zone);
}

/// Each of `stems` with each number of `ranges`, such as 01-04,7. A number keeps the width of its range's first.
std::vector<std::string> with_numbers(const std::vector<std::string>& stems, std::string_view ranges) {
  std::vector<std::string> numbers;
  for (const std::string_view range : split_list(ranges)) {
    const std::string_view low = range.substr(0, range.find('-'));
    const std::optional<int> first = whole_number(low);
    const std::optional<int> last = low == range ? first : whole_number(range.substr(low.size() + 1));
    if (!first || !last || *last < *first) fail(ErrorClass::arg, cited(range), " is not a range such as 1-4");
    const std::size_t count = static_cast<std::size_t>(*last - *first) + 1;
    if ((numbers.size() + count) * stems.size() > max_names) fail(ErrorClass::arg, "more than ", max_names, " hosts");
    for (std::size_t step = 0; step < count; ++step) {
      const std::string digits = text(*first + step);
      numbers.push_back(std::string(low.size() - std::min(low.size(), digits.size()), '0') + digits);
    }
  }
  std::vector<std::string> names;
  for (const std::string& stem : stems) {
    for (const std::string& number : numbers) names.push_back(stem + number);
  }
  return names;
}

}  // namespace

std::vector<std::string> expand_names(std::string_view pattern) {
  if (pattern.find(':') != std::string_view::npos) return {ipv6_name(pattern)};
  std::vector<std::string> names{""};
  for (std::string_view rest = pattern; !rest.empty();) {
    const std::size_t open = rest.find('[');
    const std::size_t close = rest.find(']', open);
    const std::string_view fixed = close == std::string_view::npos ? rest : rest.substr(0, open);
    if (names.back().size() + fixed.size() > max_name_bytes) {
      fail(ErrorClass::arg, cited(pattern), " is longer than a host name's ", max_name_bytes, " bytes");
    }
    for (std::string& name : names) name += fixed;
    if (close == std::string_view::npos) break;
    names = with_numbers(names, rest.substr(open + 1, close - open - 1));
    rest.remove_prefix(close + 1);
  }
  if (!is_plain_name(names.front())) fail(ErrorClass::arg, cited(pattern), " is not a host name");
  return names;
}

std::string with_user(std::string_view user, std::string_view host) {
  if (!is_plain_name(user)) fail(ErrorClass::arg, cited(user), " is not a user name");
  return text(user, '@', host);
}

std::string host_key(std::string_view name) {
  std::string key(name.substr(name.find('@') + 1));
  for (char& each : key) {
    if (each >= 'A' && each <= 'Z') each = static_cast<char>(each - 'A' + 'a');
  }
  return key;
}

bool is_loopback(const std::string& name) {
  in_addr four{};
  if (::inet_pton(AF_INET, name.c_str(), &four) == 1) return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
  return name == "::1" || equal_but_for_case(name, "localhost") || equal_but_for_case(name, "localhost.localdomain");
}

std::string own_host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  if (::gethostname(name.data(), name.size()) != 0) fail_system("reading this machine's name");
  return name.data();
}

bool names_this_machine(const std::string& name) {
  const std::string own = own_host_name();
  return is_loopback(name) || equal_but_for_case(name, own) || equal_but_for_case(name, own.substr(0, own.find('.')));
}

}  // namespace encore::launch
