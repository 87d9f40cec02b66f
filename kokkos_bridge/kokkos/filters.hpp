// When a region commits.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <type_traits>

#include "store.hpp"

namespace encore::kokkos::detail {

using Clock = std::chrono::steady_clock;

struct EveryCount {
  std::int64_t count;
  bool operator()(std::int64_t iteration) const { return iteration % count == 0; }
};

[[noreturn]] inline void refuse_count(std::int64_t count) {
  throw Error("encore::every: the count is " + std::to_string(count) + ", and must be at least 1");
}

struct EveryPeriod {
  std::chrono::duration<double> period;
};

template <typename Filter, typename Iteration>
bool passes(Filter& filter, Iteration iteration, Clock::time_point last_commit) {
  using Type = std::remove_const_t<Filter>;
  if constexpr (std::is_same_v<Type, EveryPeriod>) {
    return at_any_rank(Clock::now() - last_commit >= filter.period);
  } else if constexpr (std::is_same_v<Type, bool>) {
    return filter;
  } else if constexpr (std::is_invocable_v<Filter&, Iteration>) {
    return static_cast<bool>(filter(iteration));
  } else {
    static_assert(std::is_invocable_v<Filter&>,
                  "after its lambda, checkpoint() takes also(), transient() and one filter: encore::every(n), "
                  "encore::every(duration), encore::due, a bool, or a callable of the iteration");
    return static_cast<bool>(filter());
  }
}

}  // namespace encore::kokkos::detail

namespace encore {

/// The default filter.
inline constexpr bool always = true;

/// Commits in the iterations that are multiples of `count`, 0 included.
inline kokkos::detail::EveryCount every(std::int64_t count) {
  if (count < 1) kokkos::detail::refuse_count(count);
  return {count};
}

/// Commits once `period` has passed at any rank since the last commit. The ranks agree on it in each iteration.
template <typename Rep, typename Period>
kokkos::detail::EveryPeriod every(std::chrono::duration<Rep, Period> period) {
  if (!(period.count() >= 0)) throw Error("encore::every: the period must not be negative");
  return {period};
}

}  // namespace encore
