#include "runtime/agent/death_watch.hpp"

#include <linux/futex.h>

#include "support/futex.hpp"

namespace encore::agent {

DeathWatch::DeathWatch(Descriptor life_sign, const Doorbell& doorbell)
    : life_sign_(std::move(life_sign)), sleeper_([this, &doorbell] {
        // The kernel wakes a waiter only if the word says that there is one.
        std::uint32_t seen = 0;
        while (((seen = word().fetch_or(FUTEX_WAITERS)) & FUTEX_OWNER_DIED) == 0) {
          futex_wait(word(), seen | FUTEX_WAITERS, std::chrono::hours(24));
        }
        doorbell.ring();
      }) {}

DeathWatch::~DeathWatch() {
  word().fetch_or(FUTEX_OWNER_DIED);  // harmless to a living rank, which never looks at the word again
  futex_wake_all(word());
  sleeper_.join();
}

bool DeathWatch::has_fired() const { return (word().load() & FUTEX_OWNER_DIED) != 0; }

}  // namespace encore::agent
