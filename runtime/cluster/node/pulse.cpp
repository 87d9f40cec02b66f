#include "runtime/cluster/node/pulse.hpp"

#include <csignal>

#include "runtime/cluster/node/uplink.hpp"
#include "support/error.hpp"

namespace encore::cluster {
namespace {

/// It counts the time for which the machine sleeps.
constexpr clockid_t lease_clock = CLOCK_BOOTTIME;

std::chrono::nanoseconds lease_time() {
  timespec now{};
  ::clock_gettime(lease_clock, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace

Pulse::Pulse(const Invitation& invitation, const Endpoint& mpirun, protocol::LeaseTerms terms)
    : terms_(terms),
      time_for_first_echo_(invitation.launch_timeout),
      link_(call_mpirun(loop_, mpirun, invitation.secret, {Intro::Purpose::pulse, invitation.node},
                        invitation.launch_timeout)),
      next_ping_(loop_, [] {}),
      doorbell_watch_(loop_, doorbell_.descriptor(), [this] { doorbell_.silence(); }) {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGKILL;
  if (::timer_create(lease_clock, &event, &fence_) != 0) fail_system("cannot create a timer");
}

Pulse::~Pulse() {
  stop();
  ::timer_delete(fence_);
}

void Pulse::start() {
  last_work_ = started_ = lease_time();
  set_fence(started_ + time_for_first_echo_);
  next_ping_.stop();
  while (!beat()) continue;
  must_stop_ = false;
  thread_ = std::thread([this] {
    while (!must_stop_) beat();
  });
}

void Pulse::stop() {
  must_stop_ = true;
  doorbell_.ring();
  if (thread_.joinable()) thread_.join();
  set_fence({});
}

void Pulse::note_work() { last_work_ = lease_time(); }

/// Returns whether the lease was renewed.
bool Pulse::beat() {
  if (!next_ping_.is_running()) {
    const Time now = lease_time();
    if (now - last_work_.load() < terms_.longest_stall()) link_->send(encode(Ping{now}));
    next_ping_.start(terms_.ping_period());
  }
  link_->flush();
  loop_.wait();
  bool is_renewed = false;
  while (const std::optional<Frame> frame = link_->receive()) {
    const Time sent = decode<Ping>(frame->bytes).sent;
    if (sent < started_) continue;
    set_fence(terms_.fence_at(sent));
    is_renewed = true;
  }
  if (link_->is_closed()) static_cast<void>(std::raise(SIGKILL));  // mpirun has gone, or has given up on this node
  return is_renewed;
}

/// 0 takes it away.
void Pulse::set_fence(Time time) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  const itimerspec setting{{}, {whole.count(), (time - whole).count()}};
  invariant(::timer_settime(fence_, TIMER_ABSTIME, &setting, nullptr) == 0, "the fence can be set");
}

}  // namespace encore::cluster
