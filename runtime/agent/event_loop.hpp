// Waits for descriptors and deadlines on one thread, and uses no processor time in between.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "support/descriptor.hpp"

namespace encore::agent {

using Clock = std::chrono::steady_clock;
using Handler = std::function<void()>;

class Timer;

class EventLoop {
 public:
  EventLoop();

  /// Sleeps until something is ready or due, and runs its handlers.
  void wait();
  /// Runs the handlers of the descriptors that are ready now. Returns whether there were any.
  bool poll() { return dispatch(0); }
  /// Readable while poll() has something to do, so one loop can watch another.
  [[nodiscard]] int descriptor() const { return epoll_.get(); }

 private:
  friend class Watch;
  friend class Timer;

  bool dispatch(int timeout_ms);

  Descriptor epoll_;
  std::map<std::uint64_t, Handler> handlers_;  // by a token that, unlike a descriptor's number, is never reused
  std::uint64_t next_token_ = 0;
  std::vector<Timer*> timers_;
};

enum class Readiness : std::uint8_t { readable, writable, either };

/// Calls a handler whenever a descriptor is ready or hung up. It must go before the descriptor does; its own handler
/// may destroy it.
class Watch {
 public:
  Watch(EventLoop& loop, int descriptor, Handler handler, Readiness readiness = Readiness::readable);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  void await(Readiness readiness);

 private:
  EventLoop& loop_;
  int descriptor_;
  std::uint64_t token_;
  Readiness readiness_;
};

/// Calls a handler once each time that it is started and runs out. No timer's handler may create or destroy a timer.
class Timer {
 public:
  Timer(EventLoop& loop, Handler handler);
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer();

  void start(Clock::duration delay) { deadline_ = Clock::now() + delay; }
  void stop() { deadline_.reset(); }
  [[nodiscard]] bool is_running() const { return deadline_.has_value(); }

 private:
  friend class EventLoop;

  EventLoop& loop_;
  Handler handler_;
  std::optional<Clock::time_point> deadline_;
};

/// Lets other threads wake a loop that watches descriptor().
class Doorbell {
 public:
  Doorbell();
  void ring() const;
  void silence() const;
  [[nodiscard]] int descriptor() const { return event_.get(); }

 private:
  Descriptor event_;
};

}  // namespace encore::agent
