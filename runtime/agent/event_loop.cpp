#include "runtime/agent/event_loop.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <utility>

#include "support/error.hpp"

namespace encore::agent {

namespace {

std::uint32_t events_for(Readiness readiness) {
  return (readiness != Readiness::writable ? EPOLLIN : 0U) | (readiness != Readiness::readable ? EPOLLOUT : 0U);
}

}  // namespace

EventLoop::EventLoop() : epoll_(::epoll_create1(EPOLL_CLOEXEC)) {
  if (!epoll_) fail_system("cannot create an event loop");
}

void EventLoop::wait() {
  int timeout_ms = -1;
  for (const Timer* timer : timers_) {
    if (!timer->deadline_) continue;
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*timer->deadline_ - Clock::now());
    timeout_ms = static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, timeout_ms < 0 ? INT_MAX : timeout_ms));
  }
  dispatch(timeout_ms);
  for (Timer* timer : timers_) {
    if (!timer->deadline_ || *timer->deadline_ > Clock::now()) continue;
    timer->stop();
    timer->handler_();
  }
}

bool EventLoop::dispatch(int timeout_ms) {
  std::array<epoll_event, 64> events{};
  const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), timeout_ms);
  if (count < 0 && errno != EINTR) fail_system("cannot wait for events");
  for (int i = 0; i < count; ++i) {
    const std::uint64_t token = events[i].data.u64;
    const auto found = handlers_.find(token);
    if (found == handlers_.end()) continue;
    const Handler handler = found->second;  // a copy, since it may destroy its watch
    handler();
  }
  return count != 0;
}

Watch::Watch(EventLoop& loop, int descriptor, Handler handler, Readiness readiness)
    : loop_(loop), descriptor_(descriptor), token_(loop.next_token_++), readiness_(readiness) {
  epoll_event event{events_for(readiness), {.u64 = token_}};
  if (::epoll_ctl(loop_.descriptor(), EPOLL_CTL_ADD, descriptor_, &event) != 0) {
    fail_system("cannot watch a descriptor");
  }
  loop_.handlers_.emplace(token_, std::move(handler));
}

void Watch::await(Readiness readiness) {
  if (std::exchange(readiness_, readiness) == readiness) return;
  epoll_event event{events_for(readiness), {.u64 = token_}};
  if (::epoll_ctl(loop_.descriptor(), EPOLL_CTL_MOD, descriptor_, &event) != 0)
    fail_system("cannot watch a descriptor");
}

Watch::~Watch() {
  ::epoll_ctl(loop_.descriptor(), EPOLL_CTL_DEL, descriptor_, nullptr);
  loop_.handlers_.erase(token_);
}

Timer::Timer(EventLoop& loop, Handler handler) : loop_(loop), handler_(std::move(handler)) {
  loop_.timers_.push_back(this);
}

Timer::~Timer() { std::erase(loop_.timers_, this); }

Doorbell::Doorbell() : event_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!event_) fail_system("cannot create an event descriptor");
}

void Doorbell::ring() const { ::eventfd_write(event_.get(), 1); }

void Doorbell::silence() const {
  eventfd_t rings = 0;
  ::eventfd_read(event_.get(), &rings);
}

}  // namespace encore::agent
