#include "runtime/agent/spawn.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <system_error>

#include "support/error.hpp"

namespace encore::agent {
namespace {

/// All that the child needs, built beforehand: it borrows our memory until exec, so it may not allocate.
struct Plan {
  const SpawnRequest& request;
  const Lifeline& lifeline;
  std::vector<char*> arguments;
  std::vector<char*> environment;
  CpuMask cpus;
  int failure_pipe;
};

enum class Step : int { set_up, enter_directory, execute };

struct Failure {
  Step step;
  int error;
};

std::vector<char*> pointers_to(const std::vector<std::string>& first, const std::vector<std::string>& second = {}) {
  std::vector<char*> pointers;
  pointers.reserve(first.size() + second.size() + 1);
  for (const auto* list : {&first, &second}) {
    for (const std::string& word : *list) pointers.push_back(const_cast<char*>(word.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

/// Returns only if a step fails.
Step become_program(const Plan& plan) {
  const SpawnRequest& request = plan.request;
  if (::setpgid(0, 0) != 0) return Step::set_up;
  // Either of these two is enough for a plain rank, and some sandboxes offer only one.
  const bool is_tied = plan.lifeline.tie_group(::getpid());
  if (::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 && !is_tied) return Step::set_up;
  for (int stream = 0; stream < 3; ++stream) {
    if (::dup2(request.streams[stream], stream) < 0) return Step::set_up;
  }
  if (!request.cpus.empty()) plan.cpus.bind_caller();
  ::setrlimit(RLIMIT_NOFILE, &request.open_files);
  sigset_t none;
  ::sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);

  const Command& command = request.command;
  if (!command.directory.empty() && ::chdir(command.directory.c_str()) != 0) return Step::enter_directory;
  ::execve(command.path.c_str(), plan.arguments.data(), plan.environment.data());
  return Step::execute;
}

[[noreturn, gnu::noinline]] void run_child(const Plan& plan) {
  const Step step = become_program(plan);
  const Failure failure{step, errno};
  [[maybe_unused]] const auto written = ::write(plan.failure_pipe, &failure, sizeof failure);
  ::_exit(126);
}

/// posix_spawn is the same underneath, but cannot bind the child or tie it to us before it runs.
[[gnu::noinline]] pid_t start_child(const Plan& plan) {
  const pid_t pid = ::vfork();
  if (pid == 0) run_child(plan);
  return pid;
}

LaunchError explain(Failure failure, const Command& command) {
  const std::string cause = std::generic_category().message(failure.error);
  if (failure.step == Step::enter_directory) return {126, text("cannot enter ", command.directory, ": ", cause)};
  const bool is_missing = failure.step == Step::execute && failure.error == ENOENT;
  const bool lacks_interpreter = is_missing && ::access(command.path.c_str(), F_OK) == 0;
  return {is_missing ? 127 : 126,
          text("cannot run ", command.path, ": ", lacks_interpreter ? "its interpreter does not exist" : cause)};
}

}  // namespace

pid_t spawn(const SpawnRequest& request, const Lifeline& lifeline) {
  Pipe failures = open_pipe();
  const Plan plan{request,
                  lifeline,
                  pointers_to(request.command.arguments),
                  pointers_to(request.command.environment, request.extra_environment),
                  CpuMask(request.cpus),
                  failures.writer.get()};
  const pid_t pid = start_child(plan);
  if (pid < 0) fail_system("cannot start a process");

  failures.writer = {};
  Failure failure{};
  if (::read(failures.reader.get(), &failure, sizeof failure) != sizeof failure) return pid;
  ::waitpid(pid, nullptr, 0);
  throw explain(failure, request.command);
}

}  // namespace encore::agent
