// The files of --compare. Each run must write them anew, so none may be there when it begins.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/mpirun/suite/settings.hpp"

namespace encore::suite {

class ResultFiles {
 public:
  /// `dir` is what {dir} stands for. Files that exist already are renamed, and the destructor puts them back.
  ResultFiles(const Settings& settings, const std::string& dir);
  ResultFiles(const ResultFiles&) = delete;
  ResultFiles& operator=(const ResultFiles&) = delete;
  ~ResultFiles();

  /// Where the last run has written the file of that --compare.
  [[nodiscard]] std::optional<std::string> find(std::size_t index) const;
  void clear() const;

 private:
  void set_aside(const std::string& path);
  void put_back() const;

  std::vector<Words> places_;                              // for each file, best first
  std::vector<std::pair<std::string, std::string>> held_;  // the user's: their names, and their names for now
};

}  // namespace encore::suite
