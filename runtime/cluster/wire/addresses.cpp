#include "runtime/cluster/wire/addresses.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <fstream>
#include <memory>
#include <span>

#include "runtime/launch/host_names.hpp"
#include "support/error.hpp"

namespace encore::cluster {
namespace {

using Octets = std::vector<std::uint8_t>;  // 4 or 16

Octets octets_in(const sockaddr* address) {
  const auto copy = [](const auto& field) {
    const auto* first = reinterpret_cast<const std::uint8_t*>(&field);
    return Octets(first, first + sizeof field);
  };
  if (address == nullptr) return {};
  if (address->sa_family == AF_INET) return copy(reinterpret_cast<const sockaddr_in*>(address)->sin_addr);
  if (address->sa_family != AF_INET6) return {};
  const in6_addr& wide = reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr;
  return IN6_IS_ADDR_V4MAPPED(&wide) ? copy(wide.s6_addr32[3]) : copy(wide);
}

Octets parse_octets(const std::string& digits) {
  const bool is_wide = digits.find(':') != std::string::npos;
  Octets octets(is_wide ? sizeof(in6_addr) : sizeof(in_addr));
  if (::inet_pton(is_wide ? AF_INET6 : AF_INET, digits.c_str(), octets.data()) != 1) {
    fail(ErrorClass::other, "'", digits, "' is no network address");
  }
  return octets;
}

std::string in_digits(const Octets& octets) {
  std::array<char, INET6_ADDRSTRLEN> digits{};
  ::inet_ntop(octets.size() == sizeof(in_addr) ? AF_INET : AF_INET6, octets.data(), digits.data(), digits.size());
  return digits.data();
}

struct Subnet {
  Octets address;
  int bits = 0;

  [[nodiscard]] bool holds(const Octets& other) const {
    if (other.size() != address.size()) return false;
    for (int bit = 0; bit < bits; ++bit) {
      if (((address.at(bit / 8) ^ other[bit / 8]) & 0x80 >> bit % 8) != 0) return false;
    }
    return true;
  }
};

struct Interface {
  std::string name;
  Subnet subnet;
  bool is_loopback = false;
};

/// One for each address of an interface that is up, IPv4 first. A link-local IPv6 address means nothing elsewhere.
std::vector<Interface> list_interfaces() {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) fail_system("cannot list the network interfaces");
  const std::unique_ptr<ifaddrs, decltype(&::freeifaddrs)> owner(first, ::freeifaddrs);
  const Subnet link_local{parse_octets("fe80::"), 10};
  std::vector<Interface> found;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    Subnet subnet{octets_in(entry->ifa_addr)};
    if (subnet.address.empty() || (entry->ifa_flags & IFF_UP) == 0 || link_local.holds(subnet.address)) continue;
    for (const std::uint8_t octet : octets_in(entry->ifa_netmask)) subnet.bits += std::popcount(octet);
    found.push_back({entry->ifa_name, subnet, (entry->ifa_flags & IFF_LOOPBACK) != 0});
  }
  std::ranges::stable_sort(found, {}, [](const Interface& each) { return each.subnet.address.size(); });
  return found;
}

}  // namespace

SocketAddress::SocketAddress(const Endpoint& endpoint) {
  const Octets octets = parse_octets(endpoint.address);
  const auto keep = [this](const auto& address) { std::memcpy(&storage, &address, bytes = sizeof address); };
  if (octets.size() == sizeof(in_addr)) {
    sockaddr_in narrow{AF_INET, htons(endpoint.port), {}, {}};
    std::memcpy(&narrow.sin_addr, octets.data(), sizeof(in_addr));
    keep(narrow);
  } else {
    sockaddr_in6 wide{AF_INET6, htons(endpoint.port), 0, {}, 0};
    std::memcpy(&wide.sin6_addr, octets.data(), sizeof(in6_addr));
    keep(wide);
  }
}

Endpoint SocketAddress::endpoint() const {
  sockaddr_in start{};  // both families have the port in one place
  std::memcpy(&start, &storage, sizeof start);
  return {in_digits(octets_in(reinterpret_cast<const sockaddr*>(&storage))), ntohs(start.sin_port)};
}

std::vector<std::string> outward_addresses() {
  std::vector<std::string> addresses;
  for (const Interface& each : list_interfaces()) {
    if (!each.is_loopback) addresses.push_back(in_digits(each.subnet.address));
  }
  return addresses;
}

std::optional<std::string> address_on(const std::string& interface) {
  const std::size_t slash = interface.find('/');
  Subnet wanted;
  if (slash != std::string::npos) wanted = {parse_octets(interface.substr(0, slash)), std::stoi(&interface[slash + 1])};
  for (const Interface& each : list_interfaces()) {
    if (each.name == interface || wanted.holds(each.subnet.address)) return in_digits(each.subnet.address);
  }
  return std::nullopt;
}

std::vector<std::string> likeliest_first(std::vector<std::string> addresses) {
  const std::vector<Interface> own = list_interfaces();
  std::ranges::stable_sort(addresses, {}, [&own](const std::string& digits) {
    const Octets octets = parse_octets(digits);
    if (std::ranges::any_of(own, [&](const Interface& each) { return each.subnet.address == octets; })) return 2;
    return std::ranges::any_of(own, [&](const Interface& each) { return each.subnet.holds(octets); }) ? 0 : 1;
  });
  return addresses;
}

std::string own_machine() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  return boot.empty() ? launch::own_host_name() : boot;
}

std::string own_network() {
  struct stat facts {};
  ::stat("/proc/self/ns/net", &facts);
  return text(own_machine(), '/', facts.st_ino);
}

}  // namespace encore::cluster
