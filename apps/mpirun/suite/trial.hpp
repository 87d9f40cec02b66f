// Runs one program under mpirun, again and again, in a scratch folder.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/mpirun/suite/outcome.hpp"
#include "apps/mpirun/suite/result_files.hpp"
#include "apps/mpirun/suite/runner.hpp"

namespace encore::suite {

/// One start of mpirun.
struct Run {
  Exit exit;
  Record record;
  std::vector<std::string> printed;  // by rank
  std::string errors;                // its stderr
  Time limit;
};

/// Every run has the same paths, so that a program may print them.
class Trials {
 public:
  /// All that is in `scratch` is this object's.
  Trials(const Settings& settings, Runner& runner, const std::string& scratch);

  /// Starts afresh. A `limit` of 0 is none.
  Run run(const Scenario& scenario, Time limit);
  /// Continues what the last run has left on the disk.
  Run resume(Time limit);

  /// Takes the last run's stdout and files as those to be expected.
  void keep_as_expected() const;
  // These two are about the last run, and return what is wrong.
  [[nodiscard]] std::optional<Finding> find_missing_file() const;
  [[nodiscard]] std::optional<Finding> find_wrong_file() const;
  std::optional<Finding> run_checks(const Run& run, Time limit);

  /// Moves all of the last run to a new folder.
  void keep(const std::string& folder) const;

 private:
  Run launch(Words options, Time limit);
  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + '/' + name; }
  [[nodiscard]] std::string expected_file(std::size_t index) const;

  const Settings& settings_;
  Runner& runner_;
  std::string scratch_;
  std::string folder_;
  ResultFiles files_;
};

/// The last few, cut to a width that can be shown.
Words last_lines(std::string_view log);

}  // namespace encore::suite
