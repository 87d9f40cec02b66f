#include <algorithm>

#include "runtime/launch/host_list.hpp"
#include "runtime/launch/host_names.hpp"
#include "runtime/launch/lines.hpp"
#include "support/error.hpp"
#include "support/printable.hpp"

namespace encore::launch {
namespace {

/// Takes out # and // comments, and /* */ ones, which may span lines.
class Uncommenter {
 public:
  std::string strip(std::string_view line) {
    std::string kept;
    while (!line.empty() && (is_in_block_ || !(line.starts_with('#') || line.starts_with("//")))) {
      const bool is_mark = line.starts_with(is_in_block_ ? "*/" : "/*");
      if (!is_in_block_) kept += is_mark ? ' ' : line.front();
      is_in_block_ = is_in_block_ != is_mark;
      line.remove_prefix(is_mark ? 2 : 1);
    }
    return kept;
  }

  [[nodiscard]] bool is_in_block() const { return is_in_block_; }

 private:
  bool is_in_block_ = false;
};

/// Blanks beside = or : separate nothing. Text that was pasted from a page may have no-break spaces.
std::vector<std::string> fields_of(std::string_view line) {
  constexpr std::string_view no_break_space = "\xc2\xa0";
  const auto joins = [](char each) { return each == '=' || each == ':'; };
  std::vector<std::string> fields;
  for (bool follows_blank = true; !line.empty();) {
    const char each = line.front();
    const bool is_wide = line.starts_with(no_break_space);
    const bool is_blank = is_wide || each == ' ' || each == '\t' || each == '\f' || each == '\v';
    if (!is_blank) {
      if (fields.empty() || (follows_blank && !joins(each) && !joins(fields.back().back()))) fields.emplace_back();
      fields.back() += each;
    }
    follows_blank = is_blank;
    line.remove_prefix(is_wide ? no_break_space.size() : 1);
  }
  return fields;
}

void apply_field(Host& host, std::string_view field) {
  const std::size_t equals = field.find('=');
  if (equals == std::string_view::npos) {
    fail(ErrorClass::arg, cited(field), " follows the host; write one HOST, HOST:N or HOST slots=N a line");
  }
  const std::string_view value = field.substr(equals + 1);
  std::string key = host_key(field.substr(0, equals));
  std::ranges::replace(key, '-', '_');
  const auto is_one_of = [&key](std::initializer_list<std::string_view> keys) {
    return std::ranges::count(keys, key) != 0;
  };
  if (is_one_of({"slots", "cpu", "count"})) {
    if (host.is_counted) fail(ErrorClass::arg, "the slots are given twice");
    host.slots = parse_slots(value);
    host.is_counted = true;
  } else if (is_one_of({"max_slots", "slots_max", "max_cpu", "cpu_max", "max_count", "count_max"})) {
    host.max_slots = parse_slots(value);
  } else if (is_one_of({"user", "username", "user_name"})) {
    host.name = with_user(value, host.name.substr(host.name.find('@') + 1));
  } else {
    const char* advice = key == "port"      ? "set it in ssh's configuration"
                         : key == "binding" ? "use --bind-to"
                         : key == "ifhn"    ? "use --iface"
                                            : "a host takes slots=, max_slots= and user=";
    fail(ErrorClass::arg, cited(field), " is not supported; ", advice);
  }
}

void add_line(HostList& list, const std::vector<std::string>& fields) {
  for (Host& host : parse_host(fields.front())) {
    for (std::size_t index = 1; index < fields.size(); ++index) apply_field(host, fields[index]);
    if (!host.is_counted) host.slots = host.max_slots.value_or(1);
    if (host.max_slots && host.slots > *host.max_slots) fail(ErrorClass::arg, "there are more slots than max_slots");
    list.add(host);
  }
}

}  // namespace

void add_hostfile(HostList& list, const std::string& path) {
  const std::string origin = "hostfile " + printable(path);
  Uncommenter uncommenter;
  int number = 0;
  int block_begins = 0;
  bool names_one = false;
  for (const std::string& line : read_lines(path, origin, max_hostfile_mib)) {
    ++number;
    if (!uncommenter.is_in_block()) block_begins = number;
    const std::vector<std::string> fields = fields_of(uncommenter.strip(line));
    if (fields.empty()) continue;
    names_one = true;
    try {
      add_line(list, fields);
    } catch (const Error& error) {
      fail(ErrorClass::arg, origin, ", line ", number, ": ", error.what());
    }
  }
  if (uncommenter.is_in_block()) fail(ErrorClass::arg, origin, ", line ", block_begins, ": the comment has no end");
  if (!names_one) fail(ErrorClass::arg, origin, " names no host");
}

}  // namespace encore::launch
