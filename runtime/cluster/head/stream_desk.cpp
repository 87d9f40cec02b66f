#include "runtime/cluster/head/stream_desk.hpp"

#include <sys/stat.h>

#include <algorithm>

namespace encore::cluster {

void StreamDesk::rewind_input() {
  input_watch_.reset();
  input_node_.reset();
  input_ = terminal_.console().open_input();
}

void StreamDesk::take(int node, const Opened& opened) {
  open_[opened.rank] = node;
  terminal_.open_relayed(opened.rank);
  if (opened.rank == 0) input_node_ = node;
}

void StreamDesk::take(int /*node*/, const Written& written) {
  terminal_.feed(written.rank, written.stream, written.bytes);
}

void StreamDesk::take(int /*node*/, const Closed& closed) {
  open_.erase(closed.rank);
  terminal_.close_relayed(closed.rank);
}

void StreamDesk::take(int node, const WantsInput& /*wish*/) {
  if (input_node_ != node) return;
  struct stat facts {};
  const bool can_be_watched = ::fstat(input_.get(), &facts) == 0 && S_ISFIFO(facts.st_mode);
  if (!can_be_watched) return send_input();
  input_watch_.emplace(loop_, input_.get(), [this] { send_input(); });
}

void StreamDesk::send_input() {
  input_watch_.reset();
  std::string bytes(64 << 10, '\0');
  bytes.resize(std::max<ssize_t>(::read(input_.get(), bytes.data(), bytes.size()), 0));
  if (input_node_) lines_.send(*input_node_, InputBytes{std::move(bytes)});
}

void StreamDesk::lose(int node) {
  for (const auto& [rank, home] : std::map(open_)) {
    if (home == node) take(node, Closed{rank});
  }
}

}  // namespace encore::cluster
