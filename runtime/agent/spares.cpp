#include "runtime/agent/spares.hpp"

#include <algorithm>
#include <csignal>

#include "runtime/agent/descriptors.hpp"
#include "support/error.hpp"
#include "support/printable.hpp"
#include "support/settings.hpp"

namespace encore::agent {
namespace {

using runtime::FrameType;

constexpr auto refill_pause = std::chrono::milliseconds(25);
constexpr int lives_per_spare = 3;

/// The last line in a pipe, as the end of a message.
std::string last_words_in(const Descriptor& pipe) {
  constexpr std::size_t most_bytes = 200;
  std::array<char, 64 << 10> room;
  std::string_view said = read_pipe(pipe, room).value_or("");
  said = said.substr(0, said.find_last_not_of("\r\n") + 1);
  said.remove_prefix(said.rfind('\n') + 1);
  return said.empty() ? "" : text(" (", printable(said.substr(0, most_bytes)), ")");
}

}  // namespace

Spares::Spares(EventLoop& loop, Host& host, Streams& streams, const NodePlan& plan, const runtime::NodeMemory& memory)
    : loop_(loop),
      host_(host),
      streams_(streams),
      plan_(plan),
      memory_(memory),
      listener_watch_(loop, listener_.descriptor(), [this] { accept(); }),
      refill_(loop, [this] { refill(); }),
      supplies_(plan.job.commands.size()) {}

void Spares::stock() {
  if (is_closed_ || memory_.board().is_complete()) return;
  const std::vector<int>& ranks = plan_.ranks;
  for (int section = 0; section < std::ssize(supplies_); ++section) {
    const auto model = std::ranges::find(ranks, section, [this](int rank) { return plan_.job.sections[rank]; });
    if (model == ranks.end() && !ranks.empty()) continue;  // a spare host may get the ranks of any
    auto missing = plan_.job.spares - std::ranges::count(spares_, section, &Spare::section);
    try {
      while (!supplies_[section].has_failed && missing-- > 0) start(section, static_cast<int>(model - ranks.begin()));
    } catch (const std::runtime_error& error) {
      give_up(section, text("cannot start a spare: ", error.what()));
    }
  }
}

/// Loading takes processor time from the ranks, so it waits until a recovery has been over for a whole pause.
void Spares::refill() {
  const bool is_recovering = memory_.board().is_revoked();
  if (std::exchange(was_recovering_, is_recovering) || is_recovering) return refill_.start(refill_pause);
  stock();
}

void Spares::start(int section, int slot) {
  const runtime::Ticket ticket{listener_.address(), plan_.secret, next_serial_++, 0};
  Pipe input = open_pipe();
  OutputPipes output(streams_);
  auto process =
      host_.start(section, slot, {text(settings::spare.name, "=1"), text(settings::agent.name, '=', to_string(ticket))},
                  output.with_input(input.reader));
  spares_.push_back({ticket.rank, section, std::move(process), std::move(input.writer), std::move(output.readers)});
}

void Spares::close() {
  is_closed_ = true;
  refill_.stop();
  for (Spare& spare : spares_) {
    hang_up(spare.serial);
    host_.discard(std::move(spare.process));
  }
  spares_.clear();
}

std::unique_ptr<RankProcess> Spares::call_up(const runtime::Ticket& ticket) {
  if (next_serial_ == 0 || is_closed_) return nullptr;
  was_recovering_ = true;
  refill_.start(refill_pause);
  sweep();
  const auto chosen = choose(ticket);
  if (chosen == spares_.end()) return nullptr;
  Spare spare = std::move(*chosen);
  spares_.erase(chosen);
  hang_up(spare.serial);
  supplies_[spare.section].deaths = 0;
  streams_.open(ticket.rank, std::move(spare.output));
  if (ticket.rank == 0) streams_.feed_input(std::move(spare.input));
  return std::move(spare.process);
}

/// Returns the spare that has been given the ticket, or will be when it asks.
std::list<Spares::Spare>::iterator Spares::choose(const runtime::Ticket& ticket) {
  const int section = plan_.job.sections[ticket.rank];
  for (const Line& line : lines_) {
    const auto spare = std::ranges::find(spares_, line.serial, &Spare::serial);
    if (spare == spares_.end() || spare->section != section) continue;
    if (line.channel->send(number(FrameType::call_up), to_string(ticket))) return spare;
  }
  // One that is still loading is ahead of a new process.
  const auto loading =
      std::ranges::find_if(spares_, [&](const Spare& spare) { return spare.section == section && !spare.is_waiting; });
  if (loading != spares_.end()) promised_[loading->serial] = ticket;
  return loading;
}

void Spares::sweep() {
  spares_.remove_if([this](Spare& spare) {
    const std::optional<Ending> ending = spare.process->ending(false);
    if (!ending && !spare.has_hung_up) return false;
    mourn(spare, ending.value_or(Ending{}));
    hang_up(spare.serial);
    host_.discard(std::move(spare.process));
    refill_.start(refill_pause);
    return true;
  });
}

/// After an exit the next spare would do the same, but a death may have come from outside.
void Spares::mourn(const Spare& spare, Ending ending) {
  Supply& supply = supplies_[spare.section];
  const bool has_exited = !spare.is_waiting && ending.signal == 0;
  if (supply.has_failed || (!has_exited && ++supply.deaths < lives_per_spare * plan_.job.spares)) return;
  const std::string cause = has_exited ? text("a spare ", describe(ending), " before MPI_Init")
                                       : text(supply.deaths, " spares in a row have died unused");
  give_up(spare.section, cause + last_words_in(spare.output.err ? spare.output.err : spare.output.out));
}

void Spares::give_up(int section, const std::string& cause) {
  supplies_[section].has_failed = true;
  streams_.say(text(cause, "; ", plan_.is_in_cluster ? "its node starts no more spares" : "no more spares are started",
                    " of ", plan_.job.commands[section].arguments.front()));
}

void Spares::signal(int signal) const {
  for (const Spare& spare : spares_) spare.process->signal(signal);
}

bool Spares::holds(pid_t pid) const {
  return std::ranges::any_of(spares_, [pid](const Spare& spare) { return spare.process->holds(pid); });
}

void Spares::accept() {
  while (auto channel = listener_.accept()) {
    Line& line = lines_.emplace_back();
    line.channel = std::move(channel);
    line.watch.emplace(loop_, line.channel->descriptor(), [this, &line] { serve(line); });
  }
}

void Spares::serve(Line& line) {
  try {
    while (const auto frame = line.channel->receive()) greet(line, *frame);
    if (!line.channel->is_closed()) return;
  } catch (const Error& error) {
    static_cast<void>(line.channel->send(number(FrameType::refusal), error.what()));
  }
  // A wrapper may outlive the program, so this can be the only sign of its death.
  if (const auto spare = std::ranges::find(spares_, line.serial, &Spare::serial); spare != spares_.end())
    spare->has_hung_up = true;
  lines_.remove_if([&line](const Line& other) { return &other == &line; });
}

void Spares::greet(Line& line, const control::Frame& hello) {
  if (hello.type != number(FrameType::hello) || line.serial) fail(ErrorClass::other, "expected a hello");
  const runtime::Ticket ticket = runtime::parse_ticket(hello.payload);
  if (ticket.secret != plan_.secret) fail(ErrorClass::other, "ENCORE_AGENT does not hold this job's secret");
  if (!hello.files.empty()) fail(ErrorClass::other, "this process is a spare, but has not been passed ENCORE_SPARE");
  if (const auto promise = promised_.extract(ticket.rank)) {
    static_cast<void>(line.channel->send(number(FrameType::call_up), to_string(promise.mapped())));
    return;
  }
  const auto spare = std::ranges::find(spares_, ticket.rank, &Spare::serial);
  if (spare == spares_.end() || spare->is_waiting) {
    fail(ErrorClass::other, "this spare has been dismissed, or another process has called MPI_Init in its place");
  }
  line.serial = spare->serial;
  spare->is_waiting = true;
  static_cast<void>(line.channel->send(number(FrameType::stand_by), "", {memory_.directory().file().get()}));
}

void Spares::hang_up(int serial) {
  lines_.remove_if([serial](const Line& line) { return line.serial == serial; });
}

}  // namespace encore::agent
