#include "transport/shm/idler.hpp"

#include <sched.h>

#include "support/error.hpp"
#include "support/settings.hpp"

namespace encore::shm {

using namespace std::chrono_literals;

namespace {

constexpr std::uint32_t yields_per_clock_reading = 8;

}  // namespace

Patience Patience::choose(bool has_own_core) {
  const std::string_view mode = read_setting(settings::wait).value_or("auto");
  // Even a rank with a core of its own soon yields, because another job may have been given the same core.
  if (mode == "spin" || (mode == "auto" && has_own_core)) return {512, 20ms};
  if (mode == "yield" || mode == "auto") return {0, 1ms};
  if (mode == "sleep") return {};
  fail(ErrorClass::arg, settings::wait.name, " is '", mode, "'; use auto, spin, yield or sleep");
}

[[gnu::noinline]] void Idler::rest() {
  if (phase_ == Phase::fresh) {
    phase_ = Phase::yielding;
    yields_ = 0;
  }
  if (phase_ == Phase::yielding) {
    if (patience_.yielding > 0us) {
      ::sched_yield();
      if (++yields_ % yields_per_clock_reading != 0) return;
      const auto now = std::chrono::steady_clock::now();
      if (yields_ == yields_per_clock_reading) sleep_at_ = now + patience_.yielding;
      if (now < sleep_at_) return;
    }
    mailbox_.asleep.store(1);
    phase_ = Phase::announced;
    return;
  }
  // Wakers use no fence between their store and their look at `asleep`, which would halve the message rate. So one
  // whose store was still on its way may have missed the announcement, and the first sleep is short.
  futex_wait(mailbox_.asleep, 1, phase_ == Phase::announced ? 1ms : 250ms);
  phase_ = mailbox_.asleep.load() == 0 ? Phase::fresh : Phase::asleep;
}

}  // namespace encore::shm
