#include "runtime/coordinator/injection.hpp"

#include <algorithm>
#include <charconv>
#include <climits>
#include <map>

#include "support/error.hpp"

namespace encore::coordinator {
namespace {

/// The "key=value,key=value" of a spec. Each kind of injection takes the keys that it knows.
class Fields {
 public:
  explicit Fields(std::string_view list) {
    while (!list.empty()) {
      const std::string_view field = list.substr(0, list.find(','));
      list.remove_prefix(std::min(list.size(), field.size() + 1));
      const std::size_t equals = field.find('=');
      if (equals == std::string_view::npos) fail(ErrorClass::arg, "'", field, "' is not key=value");
      const std::string_view key = field.substr(0, equals);
      if (!values_.emplace(key, field.substr(equals + 1)).second) fail(ErrorClass::arg, key, " is given twice");
    }
  }

  int take_number(std::string_view key, int least, int most) {
    const auto field = values_.extract(key);
    if (!field) fail(ErrorClass::arg, key, " is missing");
    const std::string_view digits = field.mapped();
    int value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    if (error != std::errc{} || end != digits.data() + digits.size() || value < least || value > most) {
      fail(ErrorClass::arg, key, " must be a number from ", least, " to ", most);
    }
    return value;
  }

  void expect_no_more() const {
    if (!values_.empty()) fail(ErrorClass::arg, "'", values_.begin()->first, "' is not a known key");
  }

 private:
  std::map<std::string_view, std::string_view> values_;
};

}  // namespace

Injection parse_injection(std::string_view spec, int ranks) {
  try {
    const std::string_view kind = spec.substr(0, spec.find(':'));
    if (kind != "kill") fail(ErrorClass::arg, "'", kind, "' is not a known fault");
    Fields fields(spec.substr(std::min(spec.size(), kind.size() + 1)));
    const Injection injection{fields.take_number("rank", 0, ranks - 1), Epoch{fields.take_number("epoch", 1, INT_MAX)}};
    fields.expect_no_more();
    return injection;
  } catch (const Error& error) {
    fail(ErrorClass::arg, "--inject ", spec, ": ", error.what(), "; the form is kill:rank=R,epoch=E");
  }
}

std::string to_string(const Injection& injection) {
  return text("kill:rank=", injection.rank, ",epoch=", injection.epoch);
}

InjectionSchedule::InjectionSchedule(std::vector<Injection> injections) : unfired_(std::move(injections)) {
  std::ranges::sort(unfired_, {}, &Injection::epoch);
}

std::optional<Epoch> InjectionSchedule::next_for(int rank) const {
  const auto next = std::ranges::find(unfired_, rank, &Injection::rank);
  return next != unfired_.end() ? std::optional(next->epoch) : std::nullopt;
}

void InjectionSchedule::fired(int rank) {
  const auto next = std::ranges::find(unfired_, rank, &Injection::rank);
  if (next != unfired_.end()) unfired_.erase(next);
}

}  // namespace encore::coordinator
