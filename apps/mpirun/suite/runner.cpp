#include "apps/mpirun/suite/runner.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>

#include "apps/mpirun/suite/paths.hpp"
#include "runtime/agent/process_handle.hpp"
#include "runtime/agent/spawn.hpp"
#include "support/error.hpp"

namespace encore::suite {
namespace {

using agent::Clock;

constexpr Time tick{50};
constexpr Time time_to_leave{1500};  // from SIGTERM to SIGKILL

/// Nobody could type the same into every run.
off_t prepare_input() {
  if (::isatty(STDIN_FILENO) != 0) {
    const Descriptor nothing(::open("/dev/null", O_RDONLY | O_CLOEXEC));
    if (!nothing || ::dup2(nothing.get(), STDIN_FILENO) < 0) fail_system("cannot open /dev/null");
  }
  return ::lseek(STDIN_FILENO, 0, SEEK_CUR);
}

pid_t start_process(const Words& words, std::array<int, 3> streams, const agent::Lifeline& lifeline) {
  agent::Command command{words.front(), words, {}, ""};
  for (char** entry = environ; *entry != nullptr; ++entry) command.environment.emplace_back(*entry);
  rlimit open_files{};
  ::getrlimit(RLIMIT_NOFILE, &open_files);
  return agent::spawn({command, {}, streams, {}, open_files}, lifeline);
}

}  // namespace

Runner::Runner()
    : input_start_(prepare_input()),
      signal_watch_(loop_, signals_.descriptor(), [this] { take_signals(); }),
      input_(loop_) {}

void Runner::take_signals() {
  while (const auto signal = signals_.take()) {
    if (*signal == SIGTSTP) {
      agent::suspend_self();  // the present run goes on, or its own time limit would end it
    } else if (*signal != SIGCHLD && *signal != SIGUSR1 && *signal != SIGUSR2 && interruption_ == 0) {
      interruption_ = *signal;
    }
  }
}

Exit Runner::run(const Words& command, const Descriptor& in, const std::string& out, const std::string& error,
                 Time limit) {
  take_signals();
  if (must_halt()) throw Halt{};
  const Descriptor out_file = create_file(out);
  const Descriptor error_file = error == out ? Descriptor() : create_file(error);
  const agent::Lifeline lifeline;  // kills what is left of the command, however this function or process ends
  const pid_t pid =
      start_process(command, {in.get(), out_file.get(), (error_file ? error_file : out_file).get()}, lifeline);
  const auto process = agent::ProcessHandle::open(pid);
  if (!process) fail(ErrorClass::intern, "cannot watch process ", pid);

  bool has_ended = false;
  const agent::Watch end_watch(loop_, process->descriptor(), [&has_ended] { has_ended = true; });
  agent::Timer pulse(loop_, [this] { progress_.refresh(); });
  const Clock::time_point start = Clock::now();
  const auto find_cut = [&] {
    if (std::max(size_of(out_file), size_of(error_file)) > max_stream_bytes) return Exit::Cut::too_much_output;
    return !has_ended && limit != Time{} && Clock::now() - start > limit ? Exit::Cut::too_slow : Exit::Cut::none;
  };
  Exit exit;
  std::optional<Clock::time_point> told_to_leave;
  while (!has_ended) {
    if (!pulse.is_running()) pulse.start(tick);
    loop_.wait();
    loop_.poll();  // a suspension may have come in between
    if (exit.cut == Exit::Cut::none) exit.cut = find_cut();
    if (!told_to_leave && !has_ended && (must_halt() || exit.cut != Exit::Cut::none)) {
      told_to_leave = Clock::now();
      process->signal(SIGTERM);
    }
    if (told_to_leave && Clock::now() - *told_to_leave > time_to_leave) process->signal(SIGKILL);
  }
  exit.ending = process->child_ending();
  ::waitpid(pid, nullptr, 0);
  // A batch system signals every process, and a run that it has ended proves nothing.
  if (interruption_ != 0 || (told_to_leave && exit.cut == Exit::Cut::none)) throw Halt{};
  return exit;
}

Descriptor Runner::open_input() {
  try {
    return input_.open();
  } catch (const Error& error) {
    fail(error.error_class(), "cannot run the program again: ", error.what());
  }
}

std::string Runner::name_input(const std::string& copy) const {
  struct stat facts {};
  std::string bytes = input_.kept();
  if (::fstat(STDIN_FILENO, &facts) == 0 && S_ISREG(facts.st_mode)) {
    if (input_start_ == 0 && facts.st_nlink != 0) return resolved("/proc/self/fd/0");
    bytes = read_file("/proc/self/fd/0", input_start_);
  }
  if (bytes.empty()) return "";
  write_file(copy, bytes);
  return resolved(copy);
}

}  // namespace encore::suite
