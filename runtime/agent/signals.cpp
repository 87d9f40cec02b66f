#include "runtime/agent/signals.hpp"

#include <sys/signalfd.h>

#include <csignal>

#include "support/error.hpp"

namespace encore::agent {
namespace {

bool is_ignored(int signal) {
  struct sigaction action {};
  return ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace

Signals::Signals(std::span<const int> own) {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) ::sigaddset(&set, signal);
  for (const int signal : {SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGTSTP}) {
    if (!is_ignored(signal)) ::sigaddset(&set, signal);  // as under nohup
  }
  for (const int signal : own) ::sigaddset(&set, signal);
  queue_ = Descriptor(::signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!queue_) fail_system("cannot watch for signals");

  // With these blocked, the write or read that would raise them fails instead.
  for (const int signal : {SIGPIPE, SIGTTIN, SIGXFSZ}) ::sigaddset(&set, signal);
  ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
  // Ranks would inherit "ignore", which shells set for background jobs; an ignored SIGCHLD loses exit statuses.
  for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) static_cast<void>(std::signal(signal, SIG_DFL));
  // Linux queues a signal that is blocked, even if it is ignored.
  for (const int signal : own) static_cast<void>(std::signal(signal, SIG_IGN));
}

std::optional<int> Signals::take() {
  signalfd_siginfo info{};
  if (::read(queue_.get(), &info, sizeof info) != sizeof info) return std::nullopt;
  return static_cast<int>(info.ssi_signo);
}

void suspend_self() {
  sigset_t set;
  ::sigemptyset(&set);
  ::sigaddset(&set, SIGTSTP);
  static_cast<void>(std::raise(SIGTSTP));
  ::pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
  ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
}

}  // namespace encore::agent
