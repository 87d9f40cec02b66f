// The TCP providers open their sockets without close-on-exec. These keep them from the program's children.
#pragma once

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

/// Marks all that an epoll set watches, directly or not. It ignores any other descriptor.
void keep_watched_from_children(int epoll);

}  // namespace encore::ofi
