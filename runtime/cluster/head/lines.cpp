#include "runtime/cluster/head/lines.hpp"

#include <utility>

#include "runtime/cluster/wire/sockets.hpp"
#include "support/duration.hpp"
#include "support/text.hpp"

namespace encore::cluster {

using agent::Clock;

void Lines::connect(Gate::Guest guest) {
  const int node = guest.intro.node;
  End& end = ends_.at(node);
  std::unique_ptr<Link>& link = guest.intro.purpose == Intro::Purpose::pulse ? end.pulse : end.line;
  if (link || end.is_gone) return;
  link = std::move(guest.link);
  link->on_stir([this, node] { stirred_.insert(node); });
  stirred_.insert(node);
}

void Lines::send(int node, const Downward& message) {
  if (!is_open(node)) return;
  ends_[node].line->send(encode(message));
  unflushed_.insert(node);
}

void Lines::send_to_all(const Downward& message) {
  const std::string bytes = encode(message);
  for (int node = 0; node < std::ssize(ends_); ++node) {
    if (!is_open(node)) continue;
    ends_[node].line->send(bytes);
    unflushed_.insert(node);
  }
}

std::set<int> Lines::take_stirred() {
  const Clock::time_point now = Clock::now();
  for (const auto& [time, node] : last_pings_) {
    if (expects_silence_ || terms_.lost_at(time) > now) break;
    stirred_.insert(node);
  }
  unflushed_.insert(stirred_.begin(), stirred_.end());
  return std::exchange(stirred_, {});
}

std::optional<Upward> Lines::receive(int node) {
  End& end = ends_[node];
  const std::optional<Frame> frame = end.line ? end.line->receive() : std::nullopt;
  if (!frame) return std::nullopt;
  auto message = decode<Upward>(frame->bytes);
  if (is_event(message)) ++end.taken.events;
  if (const auto* written = std::get_if<Written>(&message)) end.taken.output_bytes += written->bytes.size();
  return message;
}

void Lines::set_last_ping(int node, std::optional<Clock::time_point> time) {
  if (const auto before = std::exchange(ends_[node].last_ping, time)) last_pings_.erase({*before, node});
  if (time) last_pings_.emplace(*time, node);
}

/// A node whose line has broken gets no more echoes, and so fences itself.
void Lines::echo(int node) {
  const End& end = ends_[node];
  while (const std::optional<Frame> ping = end.pulse->receive()) {
    if (end.line->is_closed()) continue;
    set_last_ping(node, Clock::now());
    end.pulse->send(ping->bytes);
  }
  end.pulse->flush();
}

std::optional<std::string> Lines::check(int node) {
  End& end = ends_[node];
  if (!end.line) return std::nullopt;
  const auto has_lease = [&] { return !expects_silence_ && end.last_ping; };
  const auto is_overdue = [&] { return has_lease() && terms_.lost_at(*end.last_ping) <= Clock::now(); };
  if (end.pulse) {
    if (is_overdue()) end.pulse->look_again();  // the delay may be ours
    echo(node);
  }
  if (!end.line->is_closed()) {
    if (!is_overdue()) return std::nullopt;
    return text("it has been silent for ", in_seconds(node_timeout_), " (--node-timeout)");
  }
  // A killed agent resets a connection on which it had bytes to read, but seldom has some on both.
  if (!has_lease() || end.line->was_hung_up() || end.pulse->was_hung_up()) {
    return "its agent has died, or closed the connection";
  }
  if (!is_overdue()) return std::nullopt;
  return text("its connection has failed (", end.line->cause(), ")");
}

/// Returns whether nothing is left that only a later flush would see to.
bool Lines::flush(int node, bool has_room) {
  constexpr std::uint64_t least_credit_bytes = 64 << 10;
  End& end = ends_[node];
  if (!end.line) return true;
  const Heard heard{end.taken.events, has_room ? end.taken.output_bytes : end.told.output_bytes};
  if (heard.events != end.told.events || heard.output_bytes - end.told.output_bytes >= least_credit_bytes) {
    end.line->send(encode(Downward(end.told = heard)));
  }
  if (end.must_pause) end.line->flush();
  if (end.pulse && std::exchange(end.is_paused, end.must_pause) != end.must_pause) {
    for (Link* link : {end.line.get(), end.pulse.get()}) link->pause(end.must_pause);
    stirred_.insert(node);
  }
  end.line->flush();
  return end.taken.output_bytes - end.told.output_bytes < least_credit_bytes;
}

void Lines::flush(bool has_room) {
  std::erase_if(unflushed_, [&](int node) { return flush(node, has_room); });
  if (!last_pings_.empty() && !expects_silence_)
    alarm_.start(terms_.lost_at(last_pings_.begin()->first) - Clock::now());
}

void Lines::cut_off(int node, bool is_cut_off) {
  ends_[node].must_pause = is_cut_off;
  unflushed_.insert(node);
}

void Lines::hang_up(int node) {
  set_last_ping(node, std::nullopt);
  ends_[node] = {};
  ends_[node].is_gone = true;
}

void Lines::forgive_silence(bool is_expected) {
  expects_silence_ = is_expected;
  for (int node = 0; node < std::ssize(ends_); ++node) {
    if (ends_[node].last_ping) set_last_ping(node, Clock::now());
    if (is_expected && is_open(node) && ends_[node].line->is_closed()) hang_up(node);
  }
}

std::string Lines::own_address(int node) const { return own_end(ends_[node].line->socket()).address; }

}  // namespace encore::cluster
