#include "runtime/agent/sink.hpp"

#include <poll.h>

#include <atomic>
#include <cerrno>
#include <condition_variable>
#include <mutex>
#include <string>

namespace encore::agent {
namespace {

constexpr std::size_t full_bytes = 256 << 10;

/// Returns errno, or 0.
int write_all(int stream, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(stream, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EAGAIN) {  // whoever shares the stream has made it nonblocking
      pollfd room{stream, POLLOUT, 0};
      ::poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

}  // namespace

struct Sink::Queue {
  std::mutex mutex;
  std::condition_variable changed;
  std::string bytes;
  bool is_closed = false;
  std::atomic<std::size_t> unwritten = 0;  // also counts what the writer has taken
  std::atomic<int> error = 0;
  Doorbell doorbell;
};

Sink::Sink(int stream) : stream_(stream), queue_(std::make_shared<Queue>()) {}

Sink::~Sink() {
  if (!writer_.joinable()) return;
  {
    const std::lock_guard lock(queue_->mutex);
    queue_->is_closed = true;
  }
  queue_->changed.notify_one();
  if (is_empty()) {
    writer_.join();
  } else {
    writer_.detach();
  }
}

void Sink::write(std::string_view bytes) {
  if (bytes.empty()) return;
  if (!writer_.joinable()) writer_ = std::thread([queue = queue_, stream = stream_] { drain(*queue, stream); });
  {
    const std::lock_guard lock(queue_->mutex);
    queue_->bytes += bytes;
    queue_->unwritten += bytes.size();
  }
  queue_->changed.notify_one();
}

void Sink::drain(Queue& queue, int stream) {
  std::string batch;
  while (true) {
    {
      std::unique_lock lock(queue.mutex);
      queue.changed.wait(lock, [&queue] { return queue.is_closed || !queue.bytes.empty(); });
      if (queue.is_closed) return;
      batch.swap(queue.bytes);
    }
    if (queue.error == 0) queue.error = write_all(stream, batch);
    queue.unwritten -= batch.size();
    batch.clear();
    queue.doorbell.ring();
  }
}

bool Sink::is_full() const { return queue_->unwritten >= full_bytes; }
bool Sink::is_empty() const { return queue_->unwritten == 0; }
int Sink::error() const { return queue_->error; }
const Doorbell& Sink::doorbell() const { return queue_->doorbell; }

}  // namespace encore::agent
