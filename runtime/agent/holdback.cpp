#include "runtime/agent/holdback.hpp"

#include <fcntl.h>

#include <array>

#include "runtime/agent/descriptors.hpp"
#include "runtime/bootstrap/output_mark.hpp"
#include "support/error.hpp"

namespace encore::agent {

Holdback::Holdback(EventLoop& loop, Console& console, EpochSource epoch, int ranks, std::string_view secret)
    : loop_(loop), console_(console), epoch_(std::move(epoch)), commit_poll_(loop, [this] { pump_all(); }) {
  for (int rank = 0; rank < ranks; ++rank) {
    lanes_.emplace_back(Transcript(runtime::mark_prefix(secret), ranks == 1), console.open_lasting_stdout(rank));
    make_nonblocking(lanes_.back().out);
  }
}

void Holdback::begin_process(int rank) {
  Lane& lane = lanes_[rank];
  catch_up(lane);
  close_input(lane);
  if (is_holding_) lane.transcript.roll_back(epoch_(), false);
  lane.is_fed = true;
}

void Holdback::feed(int rank, std::string_view bytes) {
  take(lanes_[rank], bytes);
  pump(lanes_[rank]);
}

void Holdback::end_process(int rank) {
  close_input(lanes_[rank]);
  pump(lanes_[rank]);
}

void Holdback::open(int rank, Descriptor reader) {
  begin_process(rank);
  Lane& lane = lanes_[rank];
  lane.is_fed = false;
  lane.in = std::move(reader);
  pump(lane);
}

Descriptor Holdback::open_for_marks(int rank) const {
  if (!lanes_[rank].in) return {};  // the process has closed its stdout
  Descriptor writer(::open(text("/proc/self/fd/", lanes_[rank].in.get()).c_str(), O_WRONLY | O_CLOEXEC));
  if (!writer) fail_system("cannot open a rank's stdout again");
  return writer;
}

void Holdback::roll_back() {
  for (Lane& lane : lanes_) {
    catch_up(lane);
    if (is_holding_) lane.transcript.roll_back(epoch_(), true);
  }
  pump_all();
}

void Holdback::let_go() {
  if (std::exchange(is_final_, true)) return;
  is_holding_ = false;
  pump_all();
}

void Holdback::close_all() {
  let_go();
  for (Lane& lane : lanes_) {
    catch_up(lane);
    close_input(lane);
  }
  pump_all();
}

void Holdback::on_readable(Lane& lane) {
  read_into(lane, SIZE_MAX);
  pump(lane);
}

void Holdback::take(Lane& lane, std::string_view bytes) {
  lane.transcript.add(bytes);
  try {
    if (is_holding_) lane.transcript.spool().spill();
  } catch (const Error& error) {
    console_.say(text("warning: ", error.what(), "; output is no longer held, and may repeat after a fault"));
    is_holding_ = false;
    commit_poll_.start({});
  }
}

std::size_t Holdback::read_into(Lane& lane, std::size_t most) {
  std::array<char, 64 << 10> room;
  const std::optional<std::string_view> bytes = read_pipe(lane.in, room, most);
  bytes ? take(lane, *bytes) : close_input(lane);
  return bytes.value_or("").size();
}

void Holdback::catch_up(Lane& lane) {
  drain_pipe(lane.in, [&](std::size_t most) { return read_into(lane, most); });
}

void Holdback::close_input(Lane& lane) {
  lane.in_watch.reset();
  lane.in = {};
  lane.is_fed = false;
  lane.transcript.end_process();
}

void Holdback::pump(Lane& lane) {
  if (!lane.out) return;
  lane.transcript.observe(epoch_());
  Spool& spool = lane.transcript.spool();
  const std::uint64_t limit = is_holding_ ? lane.transcript.passable() : spool.end();
  while (spool.begin() < limit) {
    const std::string piece = spool.front(limit);
    const ssize_t written = ::write(lane.out.get(), piece.data(), piece.size());
    if (written <= 0) break;
    spool.drop_front(written);
  }

  // While the console is behind, the rank's pipe is not read, so a slow reader blocks the rank as it always does.
  const bool is_behind = spool.begin() < limit;
  if (!is_behind) lane.out_watch.reset();
  if (is_behind || !lane.in) lane.in_watch.reset();
  if (is_behind && !lane.out_watch) {
    lane.out_watch.emplace(
        loop_, lane.out.get(), [this, &lane] { pump(lane); }, Readiness::writable);
  } else if (!is_behind && lane.in && !lane.in_watch) {
    lane.in_watch.emplace(loop_, lane.in.get(), [this, &lane] { on_readable(lane); });
  }
  if (is_final_ && !is_behind && !lane.in && !lane.is_fed) lane.out = {};
  if (is_holding_ && lane.transcript.awaits_commit() && !commit_poll_.is_running()) {
    commit_poll_.start(std::chrono::milliseconds(10));
  }
}

void Holdback::pump_all() {
  for (Lane& lane : lanes_) pump(lane);
}

}  // namespace encore::agent
