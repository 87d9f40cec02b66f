#include "runtime/cluster/wire/sockets.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "support/error.hpp"

namespace encore::cluster {
namespace {

constexpr int socket_flags = SOCK_NONBLOCK | SOCK_CLOEXEC;

void set_option(const Descriptor& socket, int level, int name, int value) {
  ::setsockopt(socket.get(), level, name, &value, sizeof value);
}

/// Accepted sockets inherit the options.
Descriptor open_socket(const SocketAddress& address) {
  Descriptor socket(::socket(address.storage.ss_family, SOCK_STREAM | socket_flags, 0));
  if (socket) set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  return socket;
}

Descriptor try_to_listen(const std::string& digits) {
  SocketAddress address({digits, 0});
  Descriptor socket = open_socket(address);
  if (!socket) return {};
  if (address.storage.ss_family == AF_INET6) set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (::bind(socket.get(), address.get(), address.bytes) != 0 || ::listen(socket.get(), INT_MAX) != 0) return {};
  return socket;
}

}  // namespace

Descriptor listen_on(const std::string& address) {
  Descriptor socket = try_to_listen(address.empty() ? "::" : address);
  if (!socket && address.empty()) socket = try_to_listen("0.0.0.0");
  if (!socket) fail_system(address.empty() ? "cannot listen for connections" : "cannot listen on " + address);
  return socket;
}

Descriptor accept_from(const Descriptor& listener) {
  return Descriptor(::accept4(listener.get(), nullptr, nullptr, socket_flags));
}

Descriptor begin_connecting(const Endpoint& peer, std::chrono::milliseconds patience) {
  SocketAddress address(peer);
  Descriptor socket = open_socket(address);
  if (!socket) fail_system("cannot open a socket");
  set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT,
             static_cast<int>(std::min<std::int64_t>(patience.count(), INT_MAX)));
  // Nothing else tells the agents of a suspended mpirun that its machine has gone.
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, patience.count() == 0 ? 1 : 0);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 60);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, 6);
  if (::connect(socket.get(), address.get(), address.bytes) != 0 && errno != EINPROGRESS) fail_system("cannot connect");
  return socket;
}

Endpoint own_end(const Descriptor& socket) {
  SocketAddress address;
  if (::getsockname(socket.get(), address.get(), &address.bytes) != 0) fail_system("cannot read a socket's address");
  return address.endpoint();
}

}  // namespace encore::cluster
