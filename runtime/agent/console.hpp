// mpirun's standard streams, as the ranks share them.
#pragma once

#include <optional>
#include <string>

#include "runtime/agent/event_loop.hpp"
#include "runtime/agent/input.hpp"
#include "runtime/agent/output.hpp"
#include "runtime/agent/streams.hpp"

namespace encore::agent {

enum class Stream : std::uint8_t { out, err };

class Console {
 public:
  Console(EventLoop& loop, bool tags_output);

  /// Takes those that are set.
  void open(int rank, Output::Writer writer, OutputEnds readers);
  /// A stdout that serves all processes of `rank`, so that one can finish another's line.
  Descriptor open_lasting_stdout(int rank) { return out_.open(Output::Writer{-2 - rank}, tag_of(rank)); }
  /// The stdin for a new process of rank 0.
  Descriptor open_input() { return in_.open(); }
  void feed_input(Descriptor pipe) { in_.feed(std::move(pipe)); }
  /// Takes what a process on another node has written.
  void feed(int rank, Output::Writer writer, Stream stream, std::string_view bytes) {
    (stream == Stream::out ? out_ : err()).feed(writer, tag_of(rank), bytes);
  }
  /// Passes on what the process has written so far.
  void catch_up(Output::Writer writer);
  void close(Output::Writer writer);
  /// Writes "mpirun: `line`" to stderr.
  void say(const std::string& line);

  [[nodiscard]] bool has_one_stream() const { return !separate_err_; }
  /// Whether any process still holds a rank's stdout or stderr, or has left something unread in them.
  [[nodiscard]] bool has_writers() const { return out_.has_sources() || err().has_sources(); }
  [[nodiscard]] bool is_backed_up() const { return out_.sink().is_full() || err().sink().is_full(); }
  [[nodiscard]] bool is_flushed() const { return !has_writers() && out_.sink().is_empty() && err().sink().is_empty(); }
  /// The errno of a write that failed, or 0.
  [[nodiscard]] int error() const { return out_.sink().error() != 0 ? out_.sink().error() : err().sink().error(); }

 private:
  [[nodiscard]] std::string tag_of(int rank) const;
  Output& err() { return separate_err_ ? *separate_err_ : out_; }
  [[nodiscard]] const Output& err() const { return separate_err_ ? *separate_err_ : out_; }

  bool tags_output_;
  Input in_;
  Output out_;
  std::optional<Output> separate_err_;  // unless both streams lead to one place, where their lines could mix
};

}  // namespace encore::agent
