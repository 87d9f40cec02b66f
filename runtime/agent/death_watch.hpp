// The agent's half of the early hint of a rank's death; bootstrap/life_sign.hpp is the other.
#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

#include "runtime/agent/event_loop.hpp"
#include "support/memory.hpp"

namespace encore::agent {

/// Rings a doorbell when the thread that holds a life sign ends. A futex cannot be polled, so this costs a sleeping
/// thread.
class DeathWatch {
 public:
  DeathWatch(Descriptor life_sign, const Doorbell& doorbell);
  DeathWatch(const DeathWatch&) = delete;
  DeathWatch& operator=(const DeathWatch&) = delete;
  ~DeathWatch();

  [[nodiscard]] bool has_fired() const;

 private:
  [[nodiscard]] std::atomic<std::uint32_t>& word() const { return *life_sign_.at<std::atomic<std::uint32_t>>(0); }

  SharedMemory life_sign_;
  std::thread sleeper_;
};

}  // namespace encore::agent
