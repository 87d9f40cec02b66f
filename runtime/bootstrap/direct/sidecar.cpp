#include "runtime/bootstrap/direct/sidecar.hpp"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>

#include "runtime/bootstrap/direct/fields.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/memory.hpp"
#include "support/printable.hpp"

namespace encore::runtime {
namespace {

using CpuSets = std::array<cpu_set_t, 8>;  // for the most processors that Linux takes

/// The kernel's name for this library, unlike the loader's, holds no link and is not relative to a former directory.
std::string find_mpirun() {
  const auto here = reinterpret_cast<std::uintptr_t>(&find_mpirun);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    const std::size_t path = line.find('/');
    char* rest = nullptr;
    const bool holds_us = std::strtoull(line.c_str(), &rest, 16) <= here && here < std::strtoull(rest + 1, nullptr, 16);
    if (holds_us && path != std::string::npos) return line.substr(path, line.rfind('/') - path) + "/../bin/mpirun";
  }
  fail(ErrorClass::other, "cannot find this library in /proc/self/maps");
}

void move_thread_to(const std::vector<int>& cpus) {
  CpuSets sets{};
  for (const int cpu : cpus) CPU_SET_S(cpu, sizeof sets, sets.data());
  ::sched_setaffinity(0, sizeof sets, sets.data());  // if that fails, it stays where it is
}

/// Returns errno's value.
int run_sidecar(std::string path, std::string flag, const Descriptor& in, const Descriptor& out) {
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, in.get(), STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, out.get(), STDOUT_FILENO);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t none;
  ::sigemptyset(&none);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  const std::array<char*, 3> arguments{path.data(), flag.data(), nullptr};
  pid_t pid = 0;
  const int error = ::posix_spawn(&pid, path.c_str(), &actions, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  while (error == 0 && ::waitpid(pid, nullptr, 0) < 0 && errno == EINTR) continue;  // it forks at once, and leaves
  return error;
}

}  // namespace

Sidecar::Sidecar(std::string_view flag, std::string_view input, const std::vector<int>& cpus) {
  const std::string mpirun = find_mpirun();
  const Descriptor in = create_memory_file("encore-sidecar", input.size());
  write_at(in, 0, std::as_bytes(std::span(input)), "mpirun's input");
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_system("cannot create a pipe");
  output_ = Descriptor(ends[0]);
  const Descriptor out(ends[1]);

  const std::vector<int> own_cpus = allowed_cpus();
  move_thread_to(cpus);
  const int error = run_sidecar(mpirun, std::string(flag), in, out);
  move_thread_to(own_cpus);
  errno = error;
  if (error != 0) fail_system("cannot run " + printable(mpirun));
}

std::string Sidecar::hear() const {
  std::optional<std::string> field = read_announcement(output_.get());
  if (!field) fail(ErrorClass::other, "mpirun has given up the launch; see its message");
  return std::move(*field);
}

void Sidecar::await_end() const {
  while (read_announcement(output_.get())) continue;
}

std::vector<int> allowed_cpus() {
  CpuSets sets{};
  if (::sched_getaffinity(0, sizeof sets, sets.data()) != 0) fail_system("cannot read this process's processors");
  std::vector<int> cpus;
  for (int cpu = 0; cpu < static_cast<int>(sets.size()) * CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof sets, sets.data())) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace encore::runtime
