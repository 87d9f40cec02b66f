#include "transport/ofi/inheritance.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cstdlib>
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

}  // namespace

NewSockets::NewSockets() : before_(open_descriptors()) {}

NewSockets::~NewSockets() {
  for (const int descriptor : open_descriptors()) {
    if (std::binary_search(before_.begin(), before_.end(), descriptor)) continue;
    const mode_t type = type_of(descriptor);
    if (type == S_IFSOCK || type == 0) ::fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  }
}

void keep_watched_from_children(int epoll) {
  if (epoll < 0) return;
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
    if (type == S_IFSOCK) ::fcntl(watched, F_SETFD, FD_CLOEXEC);
    if (type == 0 && watched != epoll) keep_watched_from_children(watched);
  }
}

}  // namespace encore::ofi
