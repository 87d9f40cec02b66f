#include "transport/ofi/reach.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>

#include "transport/ofi/sockets.hpp"

namespace encore::ofi {
namespace {

/// The host's bytes and the port's number. The host is empty if the name is no IP address.
std::pair<std::string, int> host_and_port(std::string_view name) {
  sockaddr_in6 six{};
  sockaddr_in four{};
  std::memcpy(&six, name.data(), std::min(name.size(), sizeof six));
  std::memcpy(&four, name.data(), std::min(name.size(), sizeof four));
  const auto bytes_of = [](const auto& host) { return std::string(reinterpret_cast<const char*>(&host), sizeof host); };
  if (four.sin_family == AF_INET) return {bytes_of(four.sin_addr), four.sin_port};
  if (six.sin6_family == AF_INET6) return {bytes_of(six.sin6_addr), six.sin6_port};
  return {};
}

/// A peer that only does not read still answers retransmissions and probes of its window.
bool is_unanswered(const tcp_info& facts) {
  return facts.tcpi_probes >= 2 ||
         (facts.tcpi_retransmits >= 1 && facts.tcpi_last_ack_recv > facts.tcpi_last_data_sent);
}

}  // namespace

ReachSurvey::ReachSurvey(const Port& port, std::chrono::milliseconds least_silence) {
  for (const int socket : watched_sockets(port.descriptor())) {
    tcp_info facts{};
    sockaddr_storage peer{};
    socklen_t facts_bytes = sizeof facts;
    socklen_t peer_bytes = sizeof peer;
    if (::getsockopt(socket, IPPROTO_TCP, TCP_INFO, &facts, &facts_bytes) != 0 || facts.tcpi_state != TCP_ESTABLISHED ||
        ::getpeername(socket, reinterpret_cast<sockaddr*>(&peer), &peer_bytes) != 0) {
      continue;
    }
    auto address = host_and_port({reinterpret_cast<const char*>(&peer), peer_bytes});
    if (is_unanswered(facts) && facts.tcpi_last_ack_recv >= least_silence.count()) silent_hosts_.insert(address.first);
    connected_.insert(std::move(address));
  }
}

Reach ReachSurvey::of(std::string_view port_name) const {
  const auto address = host_and_port(port_name);
  if (silent_hosts_.contains(address.first)) return Reach::silent;
  return connected_.contains(address) ? Reach::connected : Reach::unknown;
}

}  // namespace encore::ofi
