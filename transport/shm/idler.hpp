// What a thread does between two polls that found nothing: it spins, then yields its core, then sleeps.
#pragma once

#include <chrono>
#include <cstdint>

#include "support/futex.hpp"
#include "transport/shm/layout.hpp"

namespace encore::shm {

struct Patience {
  std::uint32_t spins = 0;
  std::chrono::microseconds yielding{0};

  /// As ENCORE_WAIT says, or else what suits a process with or without a core of its own.
  static Patience choose(bool has_own_core);
};

/// Lives for one wait. Between any two calls the caller must look again at all that it waits for.
class Idler {
 public:
  Idler(Mailbox& mailbox, const Patience& patience) : mailbox_(mailbox), patience_(patience) {}

  /// Returns false once it is time for rest() instead.
  bool spin() {
    if (spins_ >= patience_.spins) return false;
    ++spins_;
    cpu_relax();
    return true;
  }

  /// Gives up the core, in the end until someone calls wake() on the mailbox.
  void rest();
  [[nodiscard]] bool will_sleep() const { return phase_ >= Phase::announced; }

  /// Starts over, because something happened.
  void rouse() {
    spins_ = 0;
    phase_ = Phase::fresh;
  }

 private:
  enum class Phase : std::uint8_t { fresh, yielding, announced, asleep };

  Mailbox& mailbox_;
  const Patience& patience_;
  std::uint32_t spins_ = 0;
  std::uint32_t yields_ = 0;
  Phase phase_ = Phase::fresh;
  std::chrono::steady_clock::time_point sleep_at_;
};

}  // namespace encore::shm
