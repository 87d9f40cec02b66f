// Simulated time: what is to happen when, and how slow everyone is.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <utility>

#include "tests/simulation/dice.hpp"
#include "tests/simulation/nodes/scenario.hpp"

namespace encore::simulation::nodes {

class Timeline {
 public:
  /// Pings and their timers go on for ever, so they do not count as activity.
  enum class Kind : std::uint8_t { activity, background };

  Timeline(Dice& dice, bool is_erratic) : dice_(dice), is_erratic_(is_erratic), steadiness_(8 << dice.below(6)) {
    for (int& slowness : slownesses_) slowness = draw_slowness();
  }

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] bool is_quiet() const { return pending_activity_ == 0; }
  [[nodiscard]] Time last_activity() const { return last_activity_; }
  /// How many such events have happened.
  [[nodiscard]] std::uint64_t activity() const { return activity_; }

  /// Events of one instant keep their order.
  void at(Time time, std::function<void()> action, Kind kind = Kind::activity) {
    events_.emplace(time, Event{std::move(action), kind});
    if (kind == Kind::activity) ++pending_activity_;
  }

  /// Returns false if nothing is left to happen.
  bool step() {
    if (events_.empty()) return false;
    const auto next = events_.extract(events_.begin());
    now_ = next.key();
    if (next.mapped().kind == Kind::activity) {
      --pending_activity_;
      ++activity_;
      last_activity_ = now_;
    }
    next.mapped().action();
    return true;
  }

  /// A delay of up to 33 ms. Whatever `who` stands for has a pace, which changes now and then.
  Time lag(std::uint64_t who) {
    if (!is_erratic_) return {};
    if (dice_.one_in(steadiness_)) slownesses_[dice_.below(slownesses_.size())] = draw_slowness();
    return Time(dice_.below(1000 << slownesses_[who % slownesses_.size()]));
  }

 private:
  struct Event {
    std::function<void()> action;
    Kind kind;
  };

  int draw_slowness() { return dice_.one_in(2) ? dice_.below(4) : 3 * dice_.below(6); }

  Dice& dice_;
  bool is_erratic_;
  int steadiness_;
  std::array<int, 61> slownesses_{};
  std::multimap<Time, Event> events_;
  Time now_{};
  Time last_activity_{};
  std::uint64_t pending_activity_ = 0;
  std::uint64_t activity_ = 0;
};

}  // namespace encore::simulation::nodes
