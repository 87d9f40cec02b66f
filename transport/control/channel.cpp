#include "transport/control/channel.hpp"

#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "support/error.hpp"

namespace encore::control {
namespace {

constexpr std::uint32_t frame_magic = 0x52434e45;  // "ENCR"
constexpr int crowding_pause_ms = 10;
constexpr int crowding_limit_ms = 60'000;

struct Header {
  std::uint32_t magic = frame_magic;
  std::uint16_t version = wire_version;
  std::uint16_t type = 0;
};

struct alignas(cmsghdr) FileSpace {
  std::array<char, CMSG_SPACE(max_files * sizeof(int))> bytes{};
};

class AbstractAddress {
 public:
  explicit AbstractAddress(std::string_view name) : length_(offsetof(sockaddr_un, sun_path) + 1 + name.size()) {
    if (length_ > sizeof address_) fail(ErrorClass::arg, "a socket's name of ", name.size(), " bytes is too long");
    address_.sun_family = AF_UNIX;
    name.copy(&address_.sun_path[1], name.size());
  }
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
  [[nodiscard]] socklen_t length() const { return static_cast<socklen_t>(length_); }

 private:
  sockaddr_un address_{};
  std::size_t length_;
};

Descriptor open_socket(int flags) {
  Descriptor socket(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | flags, 0));
  if (!socket) fail_system("cannot create a socket");
  return socket;
}

ucred peer_of(const Descriptor& socket) {
  ucred peer{};
  socklen_t length = sizeof peer;
  if (::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0) {
    fail_system("cannot identify a socket's peer");
  }
  return peer;
}

void attach_files(msghdr& message, FileSpace& space, const std::vector<int>& files) {
  const std::size_t bytes = files.size() * sizeof(int);
  message.msg_control = space.bytes.data();
  message.msg_controllen = CMSG_SPACE(bytes);
  auto* part = reinterpret_cast<cmsghdr*>(space.bytes.data());
  part->cmsg_level = SOL_SOCKET;
  part->cmsg_type = SCM_RIGHTS;
  part->cmsg_len = CMSG_LEN(bytes);
  std::memcpy(CMSG_DATA(part), files.data(), bytes);
}

std::vector<Descriptor> detach_files(msghdr& message) {
  std::vector<Descriptor> files;
  for (cmsghdr* part = CMSG_FIRSTHDR(&message); part != nullptr; part = CMSG_NXTHDR(&message, part)) {
    if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS) continue;
    for (std::size_t offset = 0; CMSG_LEN(offset) < part->cmsg_len; offset += sizeof(int)) {
      int file = -1;
      std::memcpy(&file, CMSG_DATA(part) + offset, sizeof file);
      files.emplace_back(file);
    }
  }
  return files;
}

void check_frame(const Header& header, std::size_t bytes, int flags) {
  if (bytes < sizeof header || header.magic != frame_magic) fail(ErrorClass::other, "the peer is not part of Encore");
  if (header.version != wire_version) {
    fail(ErrorClass::other, "mpirun and libmpi come from different versions of Encore (control protocols ",
         header.version, " and ", wire_version, "); use the mpirun of this libmpi");
  }
  if ((flags & MSG_TRUNC) != 0) fail(ErrorClass::other, "a control message is over ", max_payload_bytes, " bytes");
  if ((flags & MSG_CTRUNC) != 0) fail(ErrorClass::other, "cannot receive descriptors: too many open files");
}

}  // namespace

Channel Channel::connect(std::string_view address) {
  const AbstractAddress target(address);
  Descriptor socket = open_socket(0);
  while (::connect(socket.get(), target.get(), target.length()) != 0) {
    if (errno != EINTR) fail_system(text("cannot connect to @", address));
  }
  if (const uid_t owner = peer_of(socket).uid; owner != ::geteuid()) {
    fail(ErrorClass::other, "@", address, " belongs to user ", owner, ", and this process to user ", ::geteuid());
  }
  return Channel(std::move(socket));
}

bool Channel::send(std::uint16_t type, std::string_view payload, const std::vector<int>& files) const {
  if (payload.size() > max_payload_bytes || files.size() > max_files) {
    fail(ErrorClass::intern, "a control message holds at most ", max_payload_bytes, " bytes and ", max_files, " files");
  }
  Header header{.type = type};
  std::array parts{iovec{&header, sizeof header}, iovec{const_cast<char*>(payload.data()), payload.size()}};
  msghdr message{};
  message.msg_iov = parts.data();
  message.msg_iovlen = parts.size();
  FileSpace space;
  if (!files.empty()) attach_files(message, space, files);
  for (int waited_ms = 0; ::sendmsg(socket_.get(), &message, MSG_NOSIGNAL) < 0;) {
    if (errno == EPIPE || errno == ECONNRESET) return false;
    // All of a user's descriptors in flight count against the sender's limit, which a large job's start can reach.
    if (errno == ETOOMANYREFS && (waited_ms += crowding_pause_ms) < crowding_limit_ms) {
      ::poll(nullptr, 0, crowding_pause_ms);
    } else if (errno != EINTR) {
      fail_system("cannot send a control message");
    }
  }
  return true;
}

std::optional<Frame> Channel::receive() {
  Header header;
  std::array<char, max_payload_bytes> payload{};
  std::array parts{iovec{&header, sizeof header}, iovec{payload.data(), payload.size()}};
  FileSpace space;
  msghdr message{};
  message.msg_iov = parts.data();
  message.msg_iovlen = parts.size();
  message.msg_control = space.bytes.data();
  message.msg_controllen = space.bytes.size();

  ssize_t received = 0;
  while ((received = ::recvmsg(socket_.get(), &message, MSG_CMSG_CLOEXEC)) < 0) {
    if (errno == EAGAIN) return std::nullopt;
    // A reset says that the peer left something unread. It is reported once, ahead of what the peer sent.
    if (errno != EINTR && errno != ECONNRESET) fail_system("cannot receive a control message");
  }
  std::vector<Descriptor> files = detach_files(message);
  closed_ = received == 0;
  if (closed_) return std::nullopt;
  const auto bytes = static_cast<std::size_t>(received);
  check_frame(header, bytes, message.msg_flags);
  return Frame{header.type, std::string(payload.data(), bytes - sizeof header), std::move(files)};
}

pid_t Channel::peer_pid() const { return peer_of(socket_).pid; }

Listener::Listener() : address_("encore-" + random_token()), socket_(open_socket(SOCK_NONBLOCK)) {
  const AbstractAddress own(address_);
  if (::bind(socket_.get(), own.get(), own.length()) != 0 || ::listen(socket_.get(), SOMAXCONN) != 0) {
    fail_system("cannot listen on a local socket");
  }
}

std::optional<Channel> Listener::accept() {
  while (true) {
    Descriptor socket(::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (socket) {
      if (peer_of(socket).uid == ::geteuid()) return Channel(std::move(socket));
    } else if (errno == EAGAIN) {
      return std::nullopt;
    } else if (errno != EINTR && errno != ECONNABORTED) {
      fail_system("cannot accept a connection");
    }
  }
}

std::string random_token() {
  std::array<unsigned char, 16> bits{};
  if (::getentropy(bits.data(), bits.size()) != 0) fail_system("cannot get random bytes");
  constexpr std::string_view digits = "0123456789abcdef";
  std::string token;
  for (const unsigned char byte : bits) {
    token += digits[byte >> 4];
    token += digits[byte & 15];
  }
  return token;
}

}  // namespace encore::control
