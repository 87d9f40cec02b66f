#include "runtime/agent/descriptors.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "support/error.hpp"

namespace encore::agent {

Pipe open_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_system("cannot create a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor open_empty_input() {
  Descriptor input(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  if (!input) fail_system("cannot open /dev/null");
  return input;
}

void make_nonblocking(const Descriptor& file) {
  if (::fcntl(file.get(), F_SETFL, O_NONBLOCK) != 0) fail_system("cannot set up a pipe");
}

std::optional<std::string_view> read_pipe(const Descriptor& pipe, std::span<char> room, std::size_t most) {
  const ssize_t got = ::read(pipe.get(), room.data(), std::min(most, room.size()));
  if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) return std::nullopt;
  return std::string_view(room.data(), std::max<ssize_t>(got, 0));
}

void drain_pipe(const Descriptor& pipe, const std::function<std::size_t(std::size_t)>& read) {
  int waiting = 0;
  if (!pipe || ::ioctl(pipe.get(), FIONREAD, &waiting) != 0) return;
  for (auto left = static_cast<std::size_t>(waiting); left != 0;) {
    const std::size_t got = read(left);
    left = got != 0 ? left - got : 0;
  }
}

void occupy_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0 && ::open("/dev/null", O_RDWR) != stream) fail_system("cannot open /dev/null");
  }
}

rlimit raise_open_files(rlim_t needed, const std::string& purpose) {
  static const rlimit inherited = [] {
    rlimit limit{};
    if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) fail_system("cannot read the limit on open files");
    return limit;
  }();
  if (inherited.rlim_max < needed) {
    fail(ErrorClass::other, purpose, " need ", needed, " open files, but the hard limit is ", inherited.rlim_max,
         " (ulimit -Hn)");
  }
  const rlimit raised{inherited.rlim_max, inherited.rlim_max};
  if (::setrlimit(RLIMIT_NOFILE, &raised) != 0) fail_system("cannot raise the limit on open files");
  return inherited;
}

rlimit reserve_descriptors(int ranks, int spares, bool holds_output) {
  // Three checkpoint buffers, two output pipes, a socket, a life sign, a pidfd and a lifeline's two ends; behind a
  // wrapper, the last three twice. Held output takes another pipe's two ends and a file.
  const rlim_t per_rank = holds_output ? 13 : 10;
  const rlim_t per_wrapped_rank = per_rank + 3;
  constexpr rlim_t per_spare = 7;  // three pipes, a socket, a pidfd and a lifeline
  const rlim_t for_the_agent = 48 + per_spare * spares;
  const rlimit inherited = raise_open_files(for_the_agent + per_rank * ranks,
                                            text(ranks, " ranks", spares != 0 ? text(" and ", spares, " spares") : ""));
  // Once there are threads, each growth of the kernel's table waits milliseconds for an RCU grace period.
  const rlim_t most = std::min(for_the_agent + per_wrapped_rank * ranks, inherited.rlim_max);
  const Descriptor highest(::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, static_cast<int>(most - 1)));
  return inherited;
}

}  // namespace encore::agent
