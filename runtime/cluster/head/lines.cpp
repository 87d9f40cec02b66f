#include "runtime/cluster/head/lines.hpp"

#include <algorithm>

#include "runtime/cluster/wire/sockets.hpp"
#include "support/duration.hpp"
#include "support/text.hpp"

namespace encore::cluster {

using agent::Clock;

void Lines::connect(Gate::Guest guest) {
  End& end = ends_.at(guest.intro.node);
  std::unique_ptr<Link>& link = guest.intro.purpose == Intro::Purpose::pulse ? end.pulse : end.line;
  if (!link && !end.is_gone) link = std::move(guest.link);
}

void Lines::send(int node, const Downward& message) {
  if (is_open(node)) ends_[node].line->send(encode(message));
}

void Lines::send_to_all(const Downward& message) {
  const std::string bytes = encode(message);
  for (const End& end : ends_) {
    if (end.line) end.line->send(bytes);
  }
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

void Lines::echo(End& end) const {
  while (const std::optional<Frame> ping = end.pulse->receive()) {
    end.last_ping = Clock::now();
    end.pulse->send(ping->bytes);
  }
  end.pulse->flush();
}

std::optional<std::string> Lines::check(int node) {
  End& end = ends_[node];
  if (!end.line) return std::nullopt;
  if (end.line->is_closed()) return "its agent has died, or closed the connection";
  if (!end.pulse) return std::nullopt;
  const auto is_overdue = [&] {
    return !expects_silence_ && end.last_ping && terms_.lost_at(*end.last_ping) <= Clock::now();
  };
  if (is_overdue()) end.pulse->look_again();  // the delay may be ours
  echo(end);
  if (!is_overdue()) return std::nullopt;
  return text("it has been silent for ", in_seconds(node_timeout_), " (--node-timeout)");
}

void Lines::flush(bool has_room) {
  constexpr std::uint64_t least_credit_bytes = 64 << 10;
  std::optional<Clock::time_point> oldest_ping;
  for (End& end : ends_) {
    if (!end.line) continue;
    const Heard heard{end.taken.events, has_room ? end.taken.output_bytes : end.told.output_bytes};
    if (heard.events != end.told.events || heard.output_bytes - end.told.output_bytes >= least_credit_bytes) {
      end.line->send(encode(Downward(end.told = heard)));
    }
    if (end.must_pause) end.line->flush();
    if (end.pulse && std::exchange(end.is_paused, end.must_pause) != end.must_pause) {
      for (Link* link : {end.line.get(), end.pulse.get()}) link->pause(end.must_pause);
    }
    end.line->flush();
    if (end.last_ping) oldest_ping = std::min(*end.last_ping, oldest_ping.value_or(*end.last_ping));
  }
  if (oldest_ping && !expects_silence_) alarm_.start(terms_.lost_at(*oldest_ping) - Clock::now());
}

void Lines::hang_up(int node) {
  ends_[node] = {};
  ends_[node].is_gone = true;
}

void Lines::forgive_silence(bool is_expected) {
  expects_silence_ = is_expected;
  for (End& end : ends_) {
    if (end.last_ping) end.last_ping = Clock::now();
  }
}

std::string Lines::own_address(int node) const { return own_end(ends_[node].line->socket()).address; }

}  // namespace encore::cluster
