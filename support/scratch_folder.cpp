#include "support/scratch_folder.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "support/error.hpp"
#include "support/files.hpp"

namespace encore {
namespace {

/// The sweeper has a session of its own, so that no signal to this process's group reaches it, and it is no child of
/// this process, so that the program's own waits don't meet it. Returns an errno.
int start_sweeper(const Descriptor& life, const std::string& folder) {
  const char* script = R"(trap '' HUP INT TERM; exec 3<&0; cd /; (read -r _ <&3; rm -rf -- "$1") &)";
  std::array<const char*, 6> words{"sh", "-c", script, "encore-sweeper", folder.c_str(), nullptr};
  std::array<const char*, 2> environment{"PATH=/usr/bin:/bin", nullptr};
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, life.get(), STDIN_FILENO);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    ::posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_WRONLY, 0);
  }
#if __GLIBC_PREREQ(2, 34)
  ::posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
#endif
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t shell = 0;
  const int error = ::posix_spawn(&shell, "/bin/sh", &actions, &attributes, const_cast<char**>(words.data()),
                                  const_cast<char**>(environment.data()));
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  while (error == 0 && ::waitpid(shell, nullptr, 0) < 0 && errno == EINTR) {
  }
  return error;
}

/// A name that cannot be guessed, and so may be given to the sweeper before the folder exists.
std::string fresh_name() {
  std::array<std::uint64_t, 2> bits{};
  if (::getentropy(bits.data(), sizeof bits) != 0) fail_system("cannot name a scratch folder");
  return text("encore-", bits[0], '-', bits[1]);
}

}  // namespace

ScratchFolder::ScratchFolder() {
  path_ = std::filesystem::absolute(temporary_folder()) / fresh_name();
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail_system("cannot create a pipe");
  life_ = Descriptor(ends[1]);
  if (const int error = start_sweeper(Descriptor(ends[0]), path_); error != 0) {
    errno = error;
    fail_system("cannot start /bin/sh, which removes the scratch folder");
  }
  if (::mkdir(path_.c_str(), 0700) != 0) {
    fail_system("cannot make a scratch folder in " + path_.parent_path().string() + " (TMPDIR)");
  }
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;  // the sweeper tries again
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace encore
