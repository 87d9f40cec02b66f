// Care of the TCP providers' sockets. They are opened without close-on-exec, so the program's children would get them.
#pragma once

#include <sys/types.h>

#include <string>
#include <utility>
#include <vector>

namespace encore::ofi {

/// Marks the sockets and epoll sets that were opened during its life.
class NewSockets {
 public:
  NewSockets();
  NewSockets(const NewSockets&) = delete;
  NewSockets& operator=(const NewSockets&) = delete;
  ~NewSockets();

 private:
  std::vector<int> before_;
};

/// At its end it closes those of the sockets that `epoll` watched at its start, with the local address `name`, that are
/// still open. The provider `net` forgets connections whose first bytes it had not read when their endpoint was closed.
class ForgottenSockets {
 public:
  ForgottenSockets(int epoll, const std::string& name);
  ForgottenSockets(const ForgottenSockets&) = delete;
  ForgottenSockets& operator=(const ForgottenSockets&) = delete;
  ~ForgottenSockets();

 private:
  std::vector<std::pair<int, ino_t>> sockets_;  // another thread may get a number that the provider has closed
};

/// All that an epoll set watches, directly or not. There are none for any other descriptor.
std::vector<int> watched_sockets(int epoll);
void keep_watched_from_children(int epoll);

/// Raises the soft limit of open files, if that many sockets would leave the program few.
void make_room_for_sockets(int count);

}  // namespace encore::ofi
