#include "transport/ofi/sockets.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iterator>
#include <string>

#include "support/descriptor.hpp"
#include "support/text.hpp"

namespace encore::ofi {
namespace {

std::vector<int> open_descriptors() {
  std::vector<int> found;
  DIR* folder = ::opendir("/proc/self/fd");
  if (folder == nullptr) return found;
  while (const dirent* entry = ::readdir(folder)) {
    const auto descriptor = static_cast<int>(std::strtol(entry->d_name, nullptr, 10));
    if (descriptor != ::dirfd(folder)) found.push_back(descriptor);
  }
  ::closedir(folder);
  std::sort(found.begin(), found.end());
  return found;
}

/// Epoll sets have no type, which shows as 0.
mode_t type_of(int descriptor) {
  struct stat status {};
  return ::fstat(descriptor, &status) == 0 ? status.st_mode & S_IFMT : S_IFMT;
}

ino_t inode_of(int descriptor) {
  struct stat status {};
  return ::fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

}  // namespace

ForgottenSockets::ForgottenSockets(int epoll, const std::string& name) {
  for (const int socket : watched_sockets(epoll)) {
    sockaddr_storage own{};
    socklen_t bytes = sizeof own;
    if (::getsockname(socket, reinterpret_cast<sockaddr*>(&own), &bytes) != 0) continue;
    if (name == std::string_view(reinterpret_cast<const char*>(&own), bytes))
      sockets_.emplace_back(socket, inode_of(socket));
  }
}

ForgottenSockets::~ForgottenSockets() {
  for (const auto& [socket, inode] : sockets_) {
    if (inode != 0 && inode_of(socket) == inode) ::close(socket);
  }
}

NewSockets::NewSockets() : before_(open_descriptors()) {}

NewSockets::~NewSockets() {
  for (const int descriptor : open_descriptors()) {
    if (std::binary_search(before_.begin(), before_.end(), descriptor)) continue;
    const mode_t type = type_of(descriptor);
    if (type == S_IFSOCK || type == 0) ::fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  }
}

std::vector<int> watched_sockets(int epoll) {
  std::vector<int> sockets;
  if (epoll < 0) return sockets;
  std::string facts;
  {
    const Descriptor file(::open(text("/proc/self/fdinfo/", epoll).c_str(), O_RDONLY | O_CLOEXEC));
    std::array<char, 4096> piece{};
    for (ssize_t bytes = 0; (bytes = ::read(file.get(), piece.data(), piece.size())) > 0;)
      facts.append(piece.data(), bytes);
  }
  constexpr std::string_view label = "\ntfd:";
  for (std::size_t at = facts.find(label); at != std::string::npos; at = facts.find(label, at + 1)) {
    const auto watched = static_cast<int>(std::strtol(&facts[at + label.size()], nullptr, 10));
    const mode_t type = type_of(watched);
    if (type == S_IFSOCK) sockets.push_back(watched);
    if (type == 0 && watched != epoll) std::ranges::copy(watched_sockets(watched), std::back_inserter(sockets));
  }
  return sockets;
}

void keep_watched_from_children(int epoll) {
  for (const int socket : watched_sockets(epoll)) ::fcntl(socket, F_SETFD, FD_CLOEXEC);
}

void make_room_for_sockets(int count) {
  constexpr rlim_t programs_share = 768;
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= programs_share + count) return;
  limit.rlim_cur = std::min(limit.rlim_max, programs_share + count);
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace encore::ofi
