#include "runtime/coordinator/injector.hpp"

#include <algorithm>
#include <cmath>

#include "support/futex.hpp"
#include "support/text.hpp"

namespace encore::coordinator {
namespace {

using namespace std::chrono_literals;
using Trigger = Injection::Trigger;
using Victims = Injection::Victims;

/// A process that still runs this long after a signal has handled or ignored it.
constexpr auto time_to_die = 1s;

bool is_random(const Injection& injection) {
  return injection.trigger == Trigger::mtbf || injection.victims == Victims::random;
}

/// The standard's distributions differ between libraries, and a seed must mean the same everywhere.
std::chrono::nanoseconds exponential(std::mt19937_64& random, std::chrono::milliseconds mean) {
  const double uniform = std::ldexp(static_cast<double>(random() >> 11), -53);
  const std::chrono::duration<double> gap = mean * -std::log1p(-uniform);
  return std::chrono::duration_cast<std::chrono::nanoseconds>(std::min<decltype(gap)>(gap, 1e9s));
}

}  // namespace

Injector::Injector(std::span<const Injection> injections, agent::EventLoop& loop, agent::Console& console,
                   agent::Agent& agent, protocol::Recovery& recovery)
    : console_(console),
      agent_(agent),
      recovery_(recovery),
      targets_(agent.size()),
      timer_(loop, [this] { on_timer(); }),
      doorbell_watch_(loop, doorbell_.descriptor(), [this] { on_flush_step(); }) {
  plans_.reserve(injections.size());
  for (const Injection& injection : injections) {
    std::uint64_t seed = injection.seed.value_or(0);
    if (is_random(injection) && !injection.seed) {
      seed = std::random_device()();
      console_.say(text("--inject ", injection.spec, " has seed=", seed));
    }
    Plan& plan = plans_.emplace_back(Plan{injection, seed, std::mt19937_64(seed), injection.ranks});
    choose_victims(plan);
    set_tripwire(plan, agent_.probes()->tripwires()[plans_.size() - 1]);
  }
}

void Injector::set_tripwire(const Plan& plan, runtime::Tripwire& tripwire) {
  const Trigger trigger = plan.injection.trigger;
  if (trigger != Trigger::epoch && trigger != Trigger::call && trigger != Trigger::rank_step) return;
  if (trigger == Trigger::call) agent_.probes()->watch_calls();
  tripwire.name.assign(plan.injection.name);
  tripwire.count = plan.injection.count;
  if (plan.injection.victims == Victims::job) tripwire.ranks.set();
  for (const int rank : plan.ranks) tripwire.ranks.set(rank);
}

void Injector::choose_victims(Plan& plan) {
  if (plan.injection.victims == Victims::random) plan.ranks = {static_cast<int>(plan.random() % agent_.size())};
}

void Injector::launched() {
  for (Plan& plan : plans_) {
    if (plan.injection.trigger == Trigger::after) schedule(plan.injection.time, [this, &plan] { fire_on_time(plan); });
  }
}

void Injector::follow() {
  if (has_storm_begun_ || recovery_.may_become_resilient()) return;
  has_storm_begun_ = true;
  for (Plan& plan : plans_) {
    if (plan.injection.trigger == Trigger::mtbf) schedule_next(plan);
  }
}

void Injector::tripped(std::size_t tripwire) {
  if (tripwire >= plans_.size()) return;
  std::atomic<std::uint32_t>& is_spent = agent_.probes()->tripwires()[tripwire].is_spent;
  if (is_spent.load() != 0) return;
  if (!fire(plans_[tripwire]) && recovery_.is_under_way()) return;  // it is dying anyway, and its replacement trips
  is_spent.store(1);
  futex_wake_all(is_spent);
}

void Injector::pass_step(std::string_view step) {
  const std::uint64_t count = ++steps_passed_[step];
  for (Plan& plan : plans_) {
    const Injection& injection = plan.injection;
    if (plan.fired == 0 && injection.name == step && injection.count <= count) fire(plan);
  }
}

std::function<void(const char*)> Injector::flush_observer() {
  if (std::ranges::none_of(plans_, [](const Plan& plan) { return plan.injection.name.starts_with("flush"); }))
    return {};
  return [this](const char* step) {
    std::unique_lock lock(mutex_);
    flush_step_ = step;
    doorbell_.ring();
    flush_step_passed_.wait_for(lock, 5s, [this] { return flush_step_ == nullptr; });  // the loop may have ended
  };
}

void Injector::on_flush_step() {
  doorbell_.silence();
  const std::lock_guard lock(mutex_);
  if (flush_step_ != nullptr) pass_step(std::exchange(flush_step_, nullptr));
  flush_step_passed_.notify_one();
}

void Injector::forget(int rank) { targets_[rank] = {.endings = targets_[rank].endings + 1}; }

/// Returns whether anyone was there to strike.
bool Injector::fire(Plan& plan) {
  const Injection& injection = plan.injection;
  if (injection.victims == Victims::job) {
    ++plan.fired;
    static_cast<void>(std::raise(injection.signal));
    if (injection.signal == SIGKILL) ::_exit(128 + SIGKILL);  // a container's first process cannot kill itself
    return true;
  }
  bool has_struck = false;
  for (const int rank : plan.ranks) {
    if (!recovery_.can_be_struck(rank) || !agent_.is_alive(rank) || targets_[rank].is_killed) continue;
    strike(injection, rank);
    has_struck = true;
  }
  if (has_struck) ++plan.fired;
  return has_struck;
}

void Injector::strike(const Injection& injection, int rank) {
  const auto spare = [this, rank] { recovery_.expect_death(rank, targets_[rank].is_killed); };
  if (injection.kind == Injection::Kind::kill) {
    recovery_.expect_death(rank, true);
    agent_.strike(rank, injection.signal);
    targets_[rank].is_killed = injection.signal == SIGKILL;
    if (injection.signal != SIGKILL) schedule_for_process(rank, time_to_die, spare);
    return;
  }
  const bool may_be_killed = injection.kind == Injection::Kind::stop && agent_.has_hang_timeout();
  if (may_be_killed) recovery_.expect_death(rank, true);
  agent_.freeze(rank, may_be_killed ? agent::Frost::suspect : agent::Frost::excused);
  if (injection.length) {
    schedule_for_process(rank, *injection.length, [this, rank, may_be_killed, spare] {
      if (agent_.thaw(rank) && may_be_killed) spare();
    });
  } else if (!may_be_killed) {
    console_.say(text("rank ", rank, " (pid ", agent_.pid_of(rank),
                      ") is stopped until it gets SIGCONT; --hang-timeout would replace it"));
  }
}

void Injector::fire_on_time(Plan& plan) {
  if (!recovery_.is_under_way()) return;
  if (!fire(plan)) return schedule(1ms, [this, &plan] { fire_on_time(plan); });  // the victim is being replaced
  choose_victims(plan);
  if (plan.fired < plan.injection.most) schedule_next(plan);
}

void Injector::schedule_next(Plan& plan) {
  schedule(exponential(plan.random, plan.injection.time), [this, &plan] { fire_on_time(plan); });
}

void Injector::schedule(agent::Clock::duration delay, std::function<void()> work) {
  const Time now = agent::Clock::now();
  agenda_.emplace(now + delay, std::move(work));
  timer_.start(agenda_.begin()->first - now);
}

/// The work is dropped if the rank's present process ends first.
void Injector::schedule_for_process(int rank, agent::Clock::duration delay, std::function<void()> work) {
  schedule(delay, [this, rank, endings = targets_[rank].endings, work = std::move(work)] {
    if (targets_[rank].endings == endings) work();
  });
}

void Injector::on_timer() {
  const Time now = agent::Clock::now();
  while (!agenda_.empty() && agenda_.begin()->first <= now) agenda_.extract(agenda_.begin()).mapped()();
  if (!agenda_.empty()) timer_.start(agenda_.begin()->first - agent::Clock::now());
}

void Injector::conclude(Epoch epoch) {
  for (const Plan& plan : plans_) {
    if (plan.fired != 0) continue;
    const bool has_waited = plan.injection.trigger == Trigger::mtbf && !has_storm_begun_;
    console_.say(text("--inject ", plan.injection.spec, " never fired; the job ",
                      has_waited ? "made no Stages call (see --recovery)" : text("ended at epoch ", epoch)));
  }
}

}  // namespace encore::coordinator
