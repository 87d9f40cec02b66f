#include "runtime/agent/output.hpp"

#include <sys/ioctl.h>

#include <algorithm>
#include <array>

#include "runtime/agent/descriptors.hpp"

namespace encore::agent {
namespace {

constexpr auto patience = std::chrono::seconds(1);
constexpr std::size_t most_held_bytes = 64 << 10;
constexpr std::size_t stdio_block_bytes = 4096;

}  // namespace

Output::Output(EventLoop& loop, int stream)
    : loop_(loop),
      sink_(stream),
      sink_watch_(loop, sink_.doorbell().descriptor(),
                  [this] {
                    sink_.doorbell().silence();
                    regulate();
                  }),
      patience_(loop, [this] { on_impatience(); }) {}

Descriptor Output::open(Writer writer, std::string tag) {
  Pipe pipe = open_pipe();
  make_nonblocking(pipe.reader);
  adopt(writer, std::move(tag), std::move(pipe.reader));
  return std::move(pipe.writer);
}

void Output::adopt(Writer writer, std::string tag, Descriptor reader) {
  Source& source = sources_.emplace_back();
  source.writer = writer;
  source.tag = std::move(tag);
  source.pipe = std::move(reader);
  regulate();
}

void Output::feed(Writer writer, std::string tag, std::string_view bytes) {
  auto source = std::ranges::find(sources_, writer, &Source::writer);
  if (source == sources_.end()) {
    source = sources_.emplace(sources_.end());
    source->writer = writer;
    source->tag = std::move(tag);
    source->is_fed = true;
  }
  take(*source, bytes);
  if (bytes.size() >= stdio_block_bytes && &*source == floor_) patience_.stop();
  pump();
}

void Output::catch_up(Writer writer) {
  for (Source& source : sources_) {
    if (source.writer == writer) drain_pipe(source.pipe, [&](std::size_t most) { return read_from(source, most); });
  }
  pump();
}

void Output::close(Writer writer) {
  catch_up(writer);
  for (Source& source : sources_) {
    if (source.writer == writer) finish(source);
  }
  pump();
}

void Output::say(const std::string& line) {
  Source& source = sources_.emplace_back();
  source.writer = Writer::mpirun;
  source.held = line + '\n';
  pump();
}

void Output::on_readable(Source& source) {
  // A long line that is still streaming in is no reason to lose patience.
  if (read_from(source, most_held_bytes) >= stdio_block_bytes && &source == floor_) patience_.stop();
  pump();
}

void Output::on_impatience() {
  // The rest of the line may have come already, and be waiting for us or for the reader.
  int waiting = 0;
  if (floor_ != nullptr) ::ioctl(floor_->pipe.get(), FIONREAD, &waiting);
  if (waiting == 0) floor_ = nullptr;
  pump();
}

void Output::take(Source& source, std::string_view bytes) {
  source.held += bytes;
  // A full stdio buffer ends anywhere in a line, and the rest may be minutes away. That is no prompt.
  if (!bytes.empty()) source.tail_can_wait = bytes.size() % stdio_block_bytes == 0;
}

std::size_t Output::read_from(Source& source, std::size_t most) {
  std::array<char, most_held_bytes> room;
  const std::optional<std::string_view> bytes = read_pipe(source.pipe, room, most);
  bytes ? take(source, *bytes) : finish(source);
  return bytes.value_or("").size();
}

void Output::finish(Source& source) {
  source.watch.reset();
  source.pipe = {};
  source.is_fed = false;
}

bool Output::wants_floor(const Source& source) {
  if (source.held.empty()) return false;
  return !source.tail_can_wait || !source.is_open() || source.held.size() >= most_held_bytes ||
         source.held.find('\n') != std::string::npos;
}

void Output::pump() {
  if (floor_ != nullptr) serve_floor();
  if (floor_ == nullptr) {
    patience_.stop();
    serve_all();
  }
  sources_.remove_if([this](const Source& source) { return !source.pipe && source.held.empty() && &source != floor_; });
  if (floor_ != nullptr && !patience_.is_running() && std::ranges::any_of(sources_, wants_floor)) {
    patience_.start(patience);
  }
  regulate();
}

void Output::serve_floor() {
  Source& holder = *floor_;
  pass_lines(holder);
  if (is_mid_line_) pass(holder, holder.held.size());
  if (!is_mid_line_ || !holder.is_open()) floor_ = nullptr;
}

void Output::serve_all() {
  for (Source& source : sources_) {
    pass_lines(source);
    if (!source.is_open()) pass(source, source.held.size());
  }
  const auto next = std::ranges::find_if(sources_, wants_floor);
  if (next == sources_.end()) return;
  pass(*next, next->held.size());
  floor_ = &*next;
}

void Output::pass_lines(Source& source) {
  const std::size_t last = source.held.rfind('\n');
  if (last != std::string::npos) pass(source, last + 1);
}

void Output::pass(Source& source, std::size_t bytes) {
  if (bytes == 0) return;
  std::string out;
  if (is_mid_line_ && last_writer_ != source.writer) {
    out += '\n';
    is_mid_line_ = false;
  }
  for (std::string_view rest(source.held.data(), bytes); !rest.empty();) {
    const std::size_t length = source.tag.empty() ? rest.size() : std::min(rest.find('\n'), rest.size() - 1) + 1;
    if (!is_mid_line_) out += source.tag;
    out += rest.substr(0, length);
    is_mid_line_ = out.back() != '\n';
    rest.remove_prefix(length);
  }
  last_writer_ = source.writer;
  source.held.erase(0, bytes);
  if (source.held.empty()) source.held.shrink_to_fit();
  sink_.write(out);
}

/// A pipe that we stop reading blocks its rank, which is what bounds our memory.
void Output::regulate() {
  const bool has_room = !sink_.is_full();
  for (Source& source : sources_) {
    if (!source.pipe || !has_room || source.held.size() >= most_held_bytes) {
      source.watch.reset();
    } else if (!source.watch) {
      source.watch.emplace(loop_, source.pipe.get(), [this, &source] { on_readable(source); });
    }
  }
}

}  // namespace encore::agent
