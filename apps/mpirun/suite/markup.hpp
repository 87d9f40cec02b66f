#pragma once

#include <string>
#include <string_view>

#include "support/printable.hpp"

namespace encore::suite {

/// Text that is fit to be shown, for an element or an attribute of XML or HTML.
inline std::string escaped(std::string_view shown) {
  std::string markup;
  for (const char each : shown) {
    switch (each) {
      case '&': markup += "&amp;"; break;
      case '<': markup += "&lt;"; break;
      case '>': markup += "&gt;"; break;
      case '"': markup += "&quot;"; break;
      default: markup += each;
    }
  }
  return markup;
}

/// The same for any bytes.
inline std::string escaped_bytes(std::string_view bytes) { return escaped(printable(bytes)); }

}  // namespace encore::suite
