// This machine's network addresses, in digits. Nothing here asks a name server.
#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace encore::cluster {

inline constexpr const char* loopback_address = "127.0.0.1";

struct Endpoint {
  std::string address;
  std::uint16_t port = 0;
};

struct SocketAddress {
  SocketAddress() = default;
  explicit SocketAddress(const Endpoint& endpoint);

  [[nodiscard]] Endpoint endpoint() const;
  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }

  sockaddr_storage storage{};
  socklen_t bytes = sizeof storage;
};

/// All by which another machine might reach this one, IPv4 first.
std::vector<std::string> outward_addresses();
/// The address on an interface, which is given by its name or by a subnet.
std::optional<std::string> address_on(const std::string& interface);
/// Sorts another machine's addresses so that those on a subnet of ours come first. Any that we have too go last.
std::vector<std::string> likeliest_first(std::vector<std::string> addresses);

/// The same for processes under one running kernel.
std::string own_machine();
/// The same for processes that have one loopback interface.
std::string own_network();

}  // namespace encore::cluster
