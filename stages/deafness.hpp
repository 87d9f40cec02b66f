// Tells when a survivor will never get back into its loop because it does not look at its errors. A loop such as
// `while (residual > tolerance) MPI_Allreduce(...)` cannot end once its calls fail, and the recovery would wait for
// ever.
#pragma once

#include <chrono>
#include <cstdint>
#include <utility>

namespace encore::stages {

class Deafness {
 public:
  enum class Finding : std::uint8_t { none, suspect, deaf };

  // Programs may make many calls before they poll MPIX_FT_errno, so both limits must be passed.
  static constexpr std::int64_t deaf_after_calls = 1'000'000;
  static constexpr std::chrono::seconds deaf_after{2};
  static constexpr std::chrono::seconds suspect_after{10};

  /// Counts a call that returned MPIX_TRY_RELOAD. `suspect` comes at most once.
  Finding count_refused_call() {
    const auto now = std::chrono::steady_clock::now();
    if (calls_++ == 0) first_ = now;
    if (calls_ > deaf_after_calls && now - first_ > deaf_after) return Finding::deaf;
    return now - first_ > suspect_after && !std::exchange(was_suspect_, true) ? Finding::suspect : Finding::none;
  }

 private:
  std::int64_t calls_ = 0;
  std::chrono::steady_clock::time_point first_;
  bool was_suspect_ = false;
};

}  // namespace encore::stages
