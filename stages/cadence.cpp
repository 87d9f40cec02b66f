#include "stages/cadence.hpp"

#include <algorithm>
#include <cmath>

namespace encore::stages {

Cadence::Cadence(runtime::Pace pace, Time now) : pace_(pace), safe_since_(now) {
  if (pace_.interval.count() == 0 && pace_.mtbf.count() == 0) pace_.interval = std::chrono::minutes(10);
}

Cadence::Seconds Cadence::best_interval(Seconds cost, Seconds mtbf) {
  const double share = cost / (2 * mtbf);
  if (share >= 1) return mtbf;
  return 2 * mtbf * std::sqrt(share) * (1 + std::sqrt(share) / 3 + share / 9) - cost;
}

bool Cadence::is_due(Time now) const {
  const Seconds at_risk = now - safe_since_;
  if (pace_.interval.count() != 0 && at_risk >= pace_.interval) return true;
  if (pace_.mtbf.count() == 0) return false;
  const Seconds cost = std::ranges::min(costs_);
  return cost == Seconds::max() || at_risk >= best_interval(cost, pace_.mtbf);  // only a checkpoint shows its cost
}

void Cadence::committed(Time now) {
  if (due_since_) costs_ = {now - *due_since_, costs_[0], costs_[1]};
  recovered(now);
}

void Cadence::recovered(Time now) {
  safe_since_ = now;
  due_since_.reset();
}

}  // namespace encore::stages
