// Faults that the user asks for with --inject.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/ids.hpp"

namespace encore::coordinator {

/// Kills a rank once an epoch is committed.
struct Injection {
  int rank = 0;
  Epoch epoch{};
};

/// Reads "kill:rank=2,epoch=3" for a job of `ranks`, or throws an Error that says what is wrong with it.
Injection parse_injection(std::string_view spec, int ranks);
std::string to_string(const Injection& injection);

/// The injections that have yet to fire.
class InjectionSchedule {
 public:
  explicit InjectionSchedule(std::vector<Injection> injections);

  [[nodiscard]] std::optional<Epoch> next_for(int rank) const;
  /// Strikes off the rank's earliest.
  void fired(int rank);
  [[nodiscard]] const std::vector<Injection>& unfired() const { return unfired_; }

 private:
  std::vector<Injection> unfired_;  // by epoch
};

}  // namespace encore::coordinator
