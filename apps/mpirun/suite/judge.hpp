// Gives verdicts on a program's runs, against two runs without faults.
#pragma once

#include <optional>

#include "apps/mpirun/suite/trial.hpp"

namespace encore::suite {

class Judge {
 public:
  Judge(const Settings& settings, Trials& trials) : settings_(settings), trials_(trials) {}

  /// Runs the program twice without faults. Nothing else may be tried unless that passes.
  Outcome learn();
  Outcome try_out(const Scenario& scenario);

  [[nodiscard]] const Profile& profile() const { return profile_; }
  /// What the user should know about the strength of the verdicts.
  [[nodiscard]] Words caveats() const;

 private:
  Finding examine_first();
  Finding examine_second(const Run& second);
  Outcome try_once(const Scenario& scenario);
  int find_last_epoch_after(const LostInterval& lost, Time limit);
  Finding examine(const Scenario& scenario, const Run& run, int due_epoch);
  [[nodiscard]] std::optional<Finding> find_wrong_output(const Run& run) const;
  [[nodiscard]] Time limit_for(double usual_ms, const Scenario& scenario = without_faults()) const;

  const Settings& settings_;
  Trials& trials_;
  Run expected_{};
  Profile profile_;
  double check_ms_ = 0;
  bool compares_output_ = true;
};

}  // namespace encore::suite
