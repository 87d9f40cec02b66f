#include "runtime/cluster/node/relay.hpp"

#include <fcntl.h>

#include <cerrno>

#include "runtime/agent/descriptors.hpp"
#include "support/error.hpp"

namespace encore::cluster {
namespace {

using agent::Stream;

constexpr std::uint64_t output_window_bytes = 256 << 10;
constexpr std::array both_streams{Stream::out, Stream::err};

Descriptor opened(int descriptor) {
  if (descriptor < 0) fail_system("cannot open a rank's standard streams");
  return Descriptor(descriptor);
}

}  // namespace

void Relay::open(int rank, agent::OutputEnds readers) {
  line_.send(Opened{rank});
  Outlets& outlets = open_[rank];
  outlets[0].pipe = std::move(readers.out);
  outlets[1].pipe = std::move(readers.err);
  regulate();
}

Descriptor Relay::open_for_marks(int rank) const {
  const auto found = open_.find(rank);
  if (!is_held_ || found == open_.end() || !found->second[0].pipe) return {};
  return opened(::open(text("/proc/self/fd/", found->second[0].pipe.get()).c_str(), O_WRONLY | O_CLOEXEC));
}

void Relay::catch_up(int rank) {
  const auto found = open_.find(rank);
  if (found == open_.end()) return;
  for (const Stream stream : both_streams) {
    agent::drain_pipe(found->second[number(stream)].pipe,
                      [&](std::size_t most) { return pass_on(rank, stream, most); });
  }
}

void Relay::catch_up_all() {
  for (const auto& [rank, outlets] : open_) {
    if (is_held_ || has_room()) catch_up(rank);
  }
}

void Relay::close(int rank) {
  catch_up(rank);
  if (open_.erase(rank) != 0) line_.send(Closed{rank});
}

std::size_t Relay::pass_on(int rank, Stream stream, std::size_t most) {
  Outlet& outlet = open_.at(rank)[number(stream)];
  std::array<char, 64 << 10> room;
  const std::optional<std::string_view> bytes = agent::read_pipe(outlet.pipe, room, most);
  if (!bytes) {
    outlet.watch.reset();
    outlet.pipe = {};
    return 0;
  }
  if (!bytes->empty()) line_.send(Written{rank, stream, std::string(*bytes)});
  sent_bytes_ += bytes->size();
  return bytes->size();
}

void Relay::on_readable(int rank, Stream stream) {
  pass_on(rank, stream, SIZE_MAX);
  if (const Outlets& outlets = open_.at(rank); !outlets[0].pipe && !outlets[1].pipe) close(rank);
  if (!has_room()) regulate();
}

bool Relay::has_room() const { return sent_bytes_ - credited_bytes_ < output_window_bytes; }

void Relay::credit(std::uint64_t bytes) {
  const bool had_room = has_room();
  credited_bytes_ = bytes;
  if (!had_room) regulate();
}

/// A pipe that we stop reading blocks its rank, which is what bounds mpirun's memory.
void Relay::regulate() {
  for (auto& [rank, outlets] : open_) {
    for (const Stream stream : both_streams) {
      Outlet& outlet = outlets[number(stream)];
      if (!outlet.pipe || !has_room()) {
        outlet.watch.reset();
      } else if (!outlet.watch) {
        outlet.watch.emplace(loop_, outlet.pipe.get(), [this, rank = rank, stream] { on_readable(rank, stream); });
      }
    }
  }
}

Descriptor Relay::open_input() {
  agent::Pipe pipe = agent::open_pipe();
  feed_input(std::move(pipe.writer));
  return std::move(pipe.reader);
}

void Relay::feed_input(Descriptor pipe) {
  agent::make_nonblocking(pipe);
  input_watch_.reset();
  input_ = std::move(pipe);
  unfed_.clear();
  write_input();
}

void Relay::take(const InputBytes& input) {
  if (input.bytes.empty()) input_ = {};
  unfed_ = input.bytes;
  write_input();
}

void Relay::write_input() {
  input_watch_.reset();
  while (input_ && !unfed_.empty()) {
    const ssize_t written = ::write(input_.get(), unfed_.data(), unfed_.size());
    if (written >= 0) {
      unfed_.erase(0, written);
    } else if (errno == EAGAIN) {
      const agent::Handler go_on = [this] { write_input(); };
      input_watch_.emplace(loop_, input_.get(), go_on, agent::Readiness::writable);
      return;
    } else if (errno != EINTR) {
      input_ = {};  // the rank has closed its end, or died
    }
  }
  if (input_) line_.send(WantsInput{});
}

}  // namespace encore::cluster
