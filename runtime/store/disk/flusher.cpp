#include "runtime/store/disk/flusher.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <utility>

#include "support/error.hpp"

namespace encore::store::disk {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds usual_pause = 20ms;
constexpr std::chrono::milliseconds longest_pause = 60s;  // between attempts on a disk that fails

Epoch newest(const Level& level) {
  const std::vector<Epoch> epochs = level.epochs();
  return epochs.empty() ? Epoch{0} : epochs.front();
}

}  // namespace

Flusher::Flusher(Level& memory, DiskLevel& disk, Epoch flushed, std::function<void()> wake)
    : memory_(memory),
      disk_(disk),
      wake_(std::move(wake)),
      flushed_(flushed),
      is_failing_(!disk.claim().obstacle.empty()),  // which the user knows from the start
      progress_{.flushed = flushed},
      thread_([this] { run(); }) {}

void Flusher::finish() {
  const std::lock_guard lock(mutex_);
  is_finishing_ = true;
  finishing_.notify_one();
}

void Flusher::join() {
  finish();
  if (thread_.joinable()) thread_.join();
}

Flusher::Progress Flusher::progress() const {
  const std::lock_guard lock(mutex_);
  return progress_;
}

std::vector<std::string> Flusher::take_lines() {
  const std::lock_guard lock(mutex_);
  return std::exchange(lines_, {});
}

void Flusher::run() {
  const sched_param no_priority{};
  ::pthread_setschedparam(::pthread_self(), SCHED_BATCH, &no_priority);  // so that waking up preempts no rank
  for (auto pause = usual_pause; sleep_unless_finishing(pause);) {
    pause = try_flush() ? usual_pause : std::min(pause * 4, longest_pause);
  }
  flush_last();
  wake_();
}

bool Flusher::sleep_unless_finishing(std::chrono::milliseconds time) {
  std::unique_lock lock(mutex_);
  return !finishing_.wait_for(lock, time, [this] { return is_finishing_; });
}

bool Flusher::try_flush() {
  try {
    if (newest(memory_) == flushed_) return true;
    flush();
    if (std::exchange(is_failing_, false)) say(text("the disk works again, and has epoch ", flushed_));
    return true;
  } catch (const std::exception& error) {
    if (!std::exchange(is_failing_, true)) {
      say(text("warning: ", error.what(), "; the job goes on with checkpoints in memory"));
    }
    return false;
  }
}

void Flusher::flush_last() {
  const Epoch last = newest(memory_);
  bool is_lost = false;
  try {
    if (last != Epoch{0}) {
      if (last != flushed_ || !disk_.open(last)) flush();  // somebody may have removed it since
      disk_.mark_last(last);
    }
  } catch (const std::exception& error) {
    is_lost = true;
    say(text("warning: cannot save the last epoch, ", last, ": ", error.what(),
             flushed_ == Epoch{0} || flushed_ == last ? "" : text("; the newest that was saved is ", flushed_)));
  }
  const std::lock_guard lock(mutex_);
  progress_ = {flushed_, true, is_lost};
}

void Flusher::flush() {
  std::unique_ptr<HeldEpoch> held;
  while (!held) held = memory_.open(newest(memory_));  // null if a commit came in between
  disk_.store(*held);
  flushed_ = held->facts().epoch;
  held.reset();
  {
    const std::lock_guard lock(mutex_);
    progress_.flushed = flushed_;
  }
  try {
    disk_.prune();
  } catch (const Error& error) {
    if (!std::exchange(has_failed_to_prune_, true)) say(text("warning: an old epoch stays: ", error.what()));
  }
}

void Flusher::say(std::string line) {
  const std::lock_guard lock(mutex_);
  lines_.push_back(std::move(line));
  wake_();
}

}  // namespace encore::store::disk
