#include "stages/cadence.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace encore::stages {
namespace {

using namespace std::chrono_literals;
constexpr Cadence::Time start{};

TEST(Cadence, AnIntervalCountsFromTheLastCommitOrRecovery) {
  Cadence cadence({.interval = 10s}, start);
  EXPECT_FALSE(cadence.is_due(start + 9s));
  EXPECT_TRUE(cadence.is_due(start + 10s));
  cadence.committed(start + 11s);
  cadence.recovered(start + 15s);
  EXPECT_FALSE(cadence.is_due(start + 24s));
  EXPECT_TRUE(cadence.is_due(start + 25s));
}

TEST(Cadence, AnMtbfAsksForOneCheckpointAndThenGoesByItsCost) {
  Cadence cadence({.mtbf = 5000s}, start);
  EXPECT_TRUE(cadence.is_due(start));
  cadence.declared_due(start);
  cadence.committed(start + 1s);
  EXPECT_FALSE(cadence.is_due(start + 1s + 98s));  // Young gives 100 s
  EXPECT_TRUE(cadence.is_due(start + 1s + 100s));
}

TEST(Cadence, TheBestIntervalNearlyMinimizesTheExpectedRunTime) {
  constexpr double mtbf = 1000;
  for (const double cost : {0.01, 1.0, 100.0, 1000.0}) {
    const auto slowdown = [&](double interval) { return mtbf * std::expm1((interval + cost) / mtbf) / interval; };
    const double best = Cadence::best_interval(Cadence::Seconds(cost), Cadence::Seconds(mtbf)).count();
    EXPECT_LT(slowdown(best), std::min(slowdown(best * 0.9), slowdown(best * 1.1))) << cost;
  }
}

}  // namespace
}  // namespace encore::stages
