#include "runtime/store/disk/claim.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <climits>
#include <system_error>
#include <thread>

#include "runtime/store/disk/layout.hpp"
#include "support/error.hpp"
#include "support/printable.hpp"

namespace encore::store::disk {
namespace {

/// The obstacle that errno stands for. Other errors than a full or read-only disk's are thrown.
std::string obstacle_to_making(const std::string& path) {
  const int error = errno;
  std::string what = text("cannot create ", path, ": ", std::generic_category().message(error));
  if (error == EROFS || error == EACCES || error == EPERM || error == ENOSPC || error == EDQUOT) return what;
  fail(ErrorClass::other, what);
}

/// Returns the obstacle, if there is one.
std::string make_with_parents(const std::string& path) {
  for (std::size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    const std::string step = path.substr(0, end);
    if (::access(step.c_str(), F_OK) == 0) continue;
    if (errno != ENOENT) fail_system("cannot open " + path);  // checkpoints may be there, out of sight
    if (::mkdir(step.c_str(), 0777) != 0 && errno != EEXIST) return obstacle_to_making(step);
    const Descriptor parent(::open((step + "/..").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (parent) sync_file(parent, step);
  }
  return {};
}

/// Returns errno, or 0. The kernel may still be taking a killed job apart, so this waits a little.
int take_lock(const Descriptor& lock, int kind) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  while (::flock(lock.get(), kind | LOCK_NB) != 0) {
    const int error = errno;
    if (error != EWOULDBLOCK || std::chrono::steady_clock::now() > deadline) return error;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return 0;
}

/// For the message that another job gets, and nothing else. So it may fail.
void sign(const Descriptor& lock) {
  std::array<char, HOST_NAME_MAX + 1> host{};
  ::gethostname(host.data(), host.size() - 1);
  const std::string holder = text("process ", ::getpid(), " on ", host.data(), '\n');
  [[maybe_unused]] const bool is_signed =
      ::ftruncate(lock.get(), 0) == 0 && ::pwrite(lock.get(), holder.data(), holder.size(), 0) > 0;
}

std::string holder_of(const Descriptor& lock) {
  std::array<char, 128> signature{};
  if (::pread(lock.get(), signature.data(), signature.size() - 1, 0) <= 0) return {};
  const std::string_view line = signature.data();
  return text(" (", printable(line.substr(0, line.find('\n'))), ')');
}

}  // namespace

Claim claim_directory(const std::string& path) {
  Claim claim;
  claim.obstacle = make_with_parents(path);
  if (!claim.obstacle.empty()) return claim;
  const Folder& directory = claim.directory.emplace(path);
  if (is_epoch_folder(directory)) fail(ErrorClass::arg, path, " is one epoch; name the directory that holds it");

  // NFS locks only files, and for one holder only those that are open for writing.
  claim.lock = Descriptor(::openat(directory.descriptor(), lock_name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
  if (!claim.lock) {
    claim.obstacle = obstacle_to_making(directory.path_of(lock_name));
    claim.lock = directory.find_file(lock_name);
    if (!claim.lock) return claim;
  }
  const int error = take_lock(claim.lock, claim.obstacle.empty() ? LOCK_EX : LOCK_SH);
  if (error == EWOULDBLOCK) fail(ErrorClass::other, path, " is in use by another job", holder_of(claim.lock));
  if (error != 0) claim.caveat = text("cannot lock ", path, ": ", std::generic_category().message(error));
  if (claim.obstacle.empty()) sign(claim.lock);
  return claim;
}

}  // namespace encore::store::disk
