#include "apps/mpirun/suite/result_files.hpp"

#include <cstdio>

#include "apps/mpirun/suite/commands.hpp"
#include "apps/mpirun/suite/paths.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/printable.hpp"

namespace encore::suite {

ResultFiles::ResultFiles(const Settings& settings, const std::string& dir) {
  Words bases;
  for (const coordinator::Section& section : settings.sections) {
    if (!section.directory.empty()) bases.push_back(with_dir(section.directory, dir));
  }
  bases.insert(bases.end(), {".", dir});
  for (const std::string& written : settings.compared) {
    const std::string name = with_dir(written, dir);
    Words& places = places_.emplace_back();
    for (const std::string& base : bases) {
      const std::string& path = places.emplace_back(resolved(name.starts_with('/') ? name : text(base, '/', name)));
      if (is_taken(path) && !is_file(path))
        fail(ErrorClass::arg, "--compare ", printable(written), " is not a plain file");
    }
  }
  try {
    for (const Words& places : places_) {
      for (const std::string& path : places) set_aside(path);
    }
  } catch (...) {
    put_back();
    throw;
  }
}

ResultFiles::~ResultFiles() {
  clear();
  put_back();
}

void ResultFiles::set_aside(const std::string& path) {
  if (!is_file(path)) return;
  std::string aside = path + ".before-fault-suite";
  for (int number = 2; is_taken(aside); ++number) aside = text(path, ".before-fault-suite-", number);
  move_path(path, aside);
  held_.emplace_back(path, aside);
}

void ResultFiles::put_back() const {
  for (const auto& [path, aside] : held_) {
    if (std::rename(aside.c_str(), path.c_str()) == 0) continue;
    log_line(text("mpirun: warning: cannot put back ", printable(path), "; it is now ", printable(aside)));
  }
}

std::optional<std::string> ResultFiles::find(std::size_t index) const {
  for (const std::string& path : places_[index]) {
    if (is_file(path)) return path;
  }
  return std::nullopt;
}

void ResultFiles::clear() const {
  for (const Words& places : places_) {
    for (const std::string& path : places) ::unlink(path.c_str());
  }
}

}  // namespace encore::suite
