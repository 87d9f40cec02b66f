#include "apps/mpirun/sidecar.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <iterator>

#include "apps/mpirun/options.hpp"
#include "runtime/bootstrap/direct/fields.hpp"
#include "runtime/launch/shell_words.hpp"
#include "support/error.hpp"
#include "support/printable.hpp"
#include "support/settings.hpp"
#include "transport/shm/layout.hpp"

namespace encore::mpirun {
namespace {

/// The others start, signal or replace processes, or handle their output.
constexpr std::string_view direct_options =
    "--checkpoint-dir --resume --keep --compress --stop-after --checkpoint-interval --mtbf --timeout --report "
    "--iface --node-timeout --launch-timeout --fanout";

/// With one rank, on this machine.
coordinator::Job job_of_options(std::vector<std::string> words) try {
  const std::vector<std::string> allowed = launch::split_words(direct_options);
  std::ranges::copy(launch::split_words(read_setting(settings::options).value_or("")), std::back_inserter(words));
  for (const std::string& word : words) {
    if (!word.starts_with('-') || std::ranges::count(allowed, word.substr(0, word.find('='))) != 0) continue;
    fail(ErrorClass::arg, printable(word), " is not one of ", direct_options);
  }
  words.insert(words.begin(), "--host=localhost");
  words.emplace_back();  // it stands for the program, and no option takes it for a value
  coordinator::Job job = parse_command_line(words).job;
  const std::vector<std::string>& command = job.sections.front().command;
  if (command.size() != 1 || job.sections.size() != 1) {
    fail(ErrorClass::arg, "'", printable(command.front()), "' is not an option");
  }
  return job;
} catch (const std::exception& error) {
  fail(ErrorClass::arg, settings::options.name, ": ", error.what());
}

coordinator::Job job_of_settings() {
  const std::optional<std::string_view> folder = read_setting(settings::checkpoint_dir);
  const std::string_view resume = read_setting(settings::resume).value_or("0");
  if (resume != "0" && resume != "1") fail(ErrorClass::arg, "ENCORE_RESUME is '", printable(resume), "', not 0 or 1");
  if (resume == "1" && !folder) fail(ErrorClass::arg, "ENCORE_RESUME needs ENCORE_CHECKPOINT_DIR");
  std::vector<std::string> words;
  if (folder) words.push_back(text("--checkpoint-dir=", *folder));
  if (resume == "1") words.emplace_back("--resume");
  return job_of_options(words);
}

void check_crowding(const runtime::Census& census) {
  std::vector<int> residents(census.hosts.size());
  for (const int node : census.homes) {
    if (++residents.at(node) <= int{shm::max_processes}) continue;
    fail(ErrorClass::arg, census.hosts[node], " has more than ", shm::max_processes, " ranks, the most for one node");
  }
}

}  // namespace

void detach_from_rank() {
  std::vector<int> inherited;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    inherited.push_back(std::stoi(entry.path().filename()));
  }
  for (const int descriptor : inherited) {
    if (descriptor > STDERR_FILENO) ::close(descriptor);
  }
  const pid_t child = ::fork();
  if (child < 0) fail_system("cannot start a process");
  if (child > 0) ::_exit(0);
}

coordinator::Job read_direct_job() {
  const runtime::Census census = runtime::unpack_census(std::string(std::istreambuf_iterator<char>(std::cin), {}));
  check_crowding(census);
  coordinator::Job job = job_of_settings();
  job.guest_program = census.program;
  job.sections = {{static_cast<int>(census.homes.size()), census.arguments, {}, {}}};
  job.recovery.mode = protocol::RecoveryMode::none;
  job.hosts.homes = census.homes;
  if (census.hosts.size() > 1) job.hosts.names = census.hosts;
  job.hosts.starter.kind = launch::Starter::Kind::ranks;
  job.hosts.redundancy = {store::Redundancy::Kind::none};  // no rank could be brought back from it
  return job;
}

}  // namespace encore::mpirun
