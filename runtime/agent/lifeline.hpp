// Makes the kernel kill a rank when the agent goes, even if the agent is SIGKILLed and the rank is no child of it.
//
// The agent holds both ends of a pipe. When one end closes, the kernel signals the owner of the other, and here that
// signal is SIGKILL. The kernel remembers the owner itself, not its number, so a reused pid is never hit.
#pragma once

#include <fcntl.h>

#include <csignal>

#include "runtime/agent/descriptors.hpp"

namespace encore::agent {

class Lifeline {
 public:
  // Both return whether they succeeded, and are safe between vfork and exec. Destroying a tied lifeline kills.

  [[nodiscard]] bool tie_process(pid_t process) const { return tie({F_OWNER_PID, process}); }
  [[nodiscard]] bool tie_group(pid_t leader) const { return tie({F_OWNER_PGRP, leader}); }

 private:
  [[nodiscard]] bool tie(f_owner_ex owner) const {
    const auto arm = [&owner](const Descriptor& end) {
      return ::fcntl(end.get(), F_SETOWN_EX, &owner) == 0 && ::fcntl(end.get(), F_SETSIG, SIGKILL) == 0 &&
             ::fcntl(end.get(), F_SETFL, O_ASYNC) == 0;
    };
    return owner.pid > 1 && arm(pipe_.reader) && arm(pipe_.writer);
  }

  Pipe pipe_ = open_pipe();
};

}  // namespace encore::agent
