#include "runtime/agent/input.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "runtime/agent/descriptors.hpp"
#include "support/error.hpp"

namespace encore::agent {
namespace {

Descriptor copy_of_stdin() {
  Descriptor copy(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  if (!copy) fail_system("cannot pass on standard input");
  return copy;
}

/// Nothing for a file or a device such as /dev/null, which needs no relay.
Descriptor open_source() {
  if (::isatty(STDIN_FILENO) != 0) {
    // A pager may take a line that we were told is ready, so we read through a nonblocking opening of our own.
    Descriptor own(::open("/proc/self/fd/0", O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    return own ? std::move(own) : copy_of_stdin();
  }
  struct stat facts {};
  const bool is_stream = ::fstat(STDIN_FILENO, &facts) == 0 && (S_ISFIFO(facts.st_mode) || S_ISSOCK(facts.st_mode));
  return is_stream ? copy_of_stdin() : Descriptor();
}

bool is_in_background() {
  const pid_t foreground = ::tcgetpgrp(STDIN_FILENO);
  return foreground > 0 && foreground != ::getpgrp();
}

}  // namespace

Input::Input(EventLoop& loop)
    : loop_(loop),
      source_(open_source()),
      file_start_(::lseek(STDIN_FILENO, 0, SEEK_CUR)),
      retry_(loop, [this] { advance(); }) {}

Descriptor Input::open() {
  if (!source_) {
    rewind();
    return copy_of_stdin();
  }
  Pipe pipe = open_pipe();
  feed(std::move(pipe.writer));
  return std::move(pipe.reader);
}

void Input::feed(Descriptor pipe) {
  rewind();
  make_nonblocking(pipe);
  pipe_ = std::move(pipe);
  advance();
}

void Input::rewind() {
  if (is_cut_) {
    fail(ErrorClass::other, "it needs its standard input again, and at most ", replay_limit_bytes >> 20,
         " MiB of a pipe or terminal is kept; redirect the input from a file, which has no limit");
  }
  watch_.reset();
  pipe_ = {};
  sent_ = 0;
  if (source_) return;
  if (file_start_ >= 0) ::lseek(STDIN_FILENO, file_start_, SEEK_SET);
  bytes_.clear();
  is_at_end_ = false;
}

/// More is read only when the rank's pipe has taken all that came before.
void Input::advance() {
  watch_.reset();
  while (pipe_ && sent_ < bytes_.size()) {
    const ssize_t written = ::write(pipe_.get(), bytes_.data() + sent_, bytes_.size() - sent_);
    if (written >= 0) {
      sent_ += written;
    } else if (errno == EAGAIN) {
      const Handler go_on = [this] { advance(); };
      watch_.emplace(loop_, pipe_.get(), go_on, Readiness::writable);
      return;
    } else if (errno != EINTR) {
      pipe_ = {};  // the rank has closed its end, or died
    }
  }
  if (is_at_end_) pipe_ = {};
  if (!pipe_) return;
  if (source_) {
    watch_.emplace(loop_, source_.get(), [this] { read_more(); });
  } else {
    const Handler go_on = [this] { read_file(); };  // a file cannot be watched, and is always ready
    watch_.emplace(loop_, pipe_.get(), go_on, Readiness::writable);
  }
}

void Input::read_file() {
  bytes_.resize(64 << 10);
  bytes_.resize(std::max<ssize_t>(::read(STDIN_FILENO, bytes_.data(), bytes_.size()), 0));
  is_at_end_ = bytes_.empty();
  sent_ = 0;
  advance();
}

void Input::read_more() {
  std::array<char, 64 << 10> buffer;
  const ssize_t got = ::read(source_.get(), buffer.data(), buffer.size());
  const int error = got < 0 ? errno : 0;
  if (error == EAGAIN || error == EINTR) return;
  if (error == EIO && is_in_background()) {
    // SIGTTIN is blocked, so the read failed instead of stopping us. Nothing announces a move to the foreground.
    watch_.reset();
    retry_.start(std::chrono::milliseconds(200));
    return;
  }
  is_at_end_ = got <= 0;
  if (got > 0) {
    if (is_cut_ || bytes_.size() + got > replay_limit_bytes) {
      is_cut_ = true;
      std::string().swap(bytes_);
      sent_ = 0;
    }
    bytes_.append(buffer.data(), got);
  }
  advance();
}

}  // namespace encore::agent
