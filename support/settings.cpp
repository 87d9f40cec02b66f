#include "support/settings.hpp"

#include <cstdlib>

namespace encore {

std::optional<std::string_view> read_setting(const Setting& setting) {
  const char* value = std::getenv(setting.name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace encore
