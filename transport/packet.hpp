// What every transport carries.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "support/ids.hpp"

namespace encore::transport {

/// What the layer above says about a packet. The transport does not look inside.
using Header = std::array<std::uint64_t, 3>;

/// Valid until the function that it is given to returns.
struct Packet {
  ProcessId sender;
  std::uint8_t handler;
  const Header& header;
  std::span<const std::byte> payload;
};

}  // namespace encore::transport
