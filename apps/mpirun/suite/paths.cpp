#include "apps/mpirun/suite/paths.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/printable.hpp"

namespace encore::suite {

namespace fs = std::filesystem;

std::string read_file(const std::string& path, std::uint64_t offset, std::uint64_t most) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) fail_system("cannot read " + printable(path));
  const std::uint64_t size = size_of(file);
  std::string bytes(std::min(most, size - std::min(size, offset)), '\0');
  bytes.resize(read_at(file, offset, std::as_writable_bytes(std::span(bytes)), printable(path)));
  return bytes;
}

Descriptor create_file(const std::string& path) {
  Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) fail_system("cannot write " + printable(path));
  return file;
}

void write_file(const std::string& path, std::string_view bytes) {
  write_at(create_file(path), 0, std::as_bytes(std::span(bytes)), printable(path));
}

std::uint64_t size_of(const Descriptor& file) {
  struct stat facts {};
  return ::fstat(file.get(), &facts) == 0 ? facts.st_size : 0;
}

bool is_file(const std::string& path) {
  std::error_code absent;
  return fs::is_regular_file(path, absent);
}

bool is_taken(const std::string& path) {
  std::error_code absent;
  return fs::exists(fs::symlink_status(path, absent));
}

std::string resolved(const std::string& path) { return fs::weakly_canonical(fs::absolute(path)); }

void renew_folder(const std::string& path) {
  fs::remove_all(path);
  fs::create_directories(path);
}

void move_path(const std::string& from, const std::string& to) {
  if (!is_taken(from) || ::rename(from.c_str(), to.c_str()) == 0) return;
  if (errno != EXDEV) fail_system(text("cannot move ", printable(from), " to ", printable(to)));
  if (fs::is_directory(fs::symlink_status(from))) {
    fs::create_directory(to);
    for (const fs::path& entry : fs::directory_iterator(from)) move_path(entry, to / entry.filename());
  } else if (!fs::is_other(fs::symlink_status(from))) {  // a pipe or socket has nothing to keep
    fs::copy(from, to, fs::copy_options::copy_symlinks | fs::copy_options::overwrite_existing);
  }
  fs::remove(from);
}

std::string claim_results_folder(const std::string& wanted) {
  if (wanted.empty()) {
    for (int number = 1;; ++number) {
      std::string name = text("fault-suite-", number);
      if (::mkdir(name.c_str(), 0777) == 0) return name;
      if (errno != EEXIST) fail_system(text("cannot make the folder ", name, " (--results names another)"));
    }
  }
  const std::string what = "--results " + printable(wanted);
  std::error_code error;
  fs::create_directories(wanted, error);
  if (error) fail(ErrorClass::arg, what, ": ", error.message());
  if (::access(wanted.c_str(), R_OK | W_OK | X_OK) != 0) fail_system(what);
  if (!fs::is_empty(wanted)) fail(ErrorClass::arg, what, " is not empty; name a new folder, or remove that one");
  return wanted.substr(0, wanted.find_last_not_of('/') + 1);
}

}  // namespace encore::suite
