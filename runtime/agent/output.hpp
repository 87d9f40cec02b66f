// Merges the ranks' pipes into one of mpirun's streams, so that lines of different ranks never mix.
//
// Whole lines pass at once. So does an unfinished one, such as a prompt, but its writer then has the floor: the others
// wait until it ends the line, or until patience runs out and the line is ended for it.
#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/agent/event_loop.hpp"
#include "runtime/agent/sink.hpp"

namespace encore::agent {

class Output {
 public:
  /// Names a process, or with a number below mpirun's a rank.
  enum class Writer : std::int64_t { mpirun = -1 };

  Output(EventLoop& loop, int stream);

  /// Returns the end of a pipe for the writer. `tag` goes before each of its lines.
  Descriptor open(Writer writer, std::string tag);
  /// The same for a pipe that exists, and whose reading end does not block.
  void adopt(Writer writer, std::string tag, Descriptor reader);
  /// Takes bytes of a writer that has no pipe here. The caller should stop bringing more while the sink is full.
  void feed(Writer writer, std::string tag, std::string_view bytes);
  /// Takes what the writer's pipes hold now, even if the reader is behind.
  void catch_up(Writer writer);
  /// Takes what they hold, and closes them.
  void close(Writer writer);
  /// A line of mpirun's own.
  void say(const std::string& line);

  /// Whether some pipe has not reached its end.
  [[nodiscard]] bool has_sources() const { return !sources_.empty(); }
  [[nodiscard]] const Sink& sink() const { return sink_; }

 private:
  struct Source {
    Writer writer{};
    std::string tag;
    Descriptor pipe;  // closed at its end
    std::optional<Watch> watch;
    std::string held;
    bool tail_can_wait = false;
    bool is_fed = false;  // and not closed; it is forgotten whenever it has no unfinished line

    [[nodiscard]] bool is_open() const { return pipe || is_fed; }
  };

  void on_readable(Source& source);
  void on_impatience();
  static void take(Source& source, std::string_view bytes);
  static std::size_t read_from(Source& source, std::size_t most);
  static void finish(Source& source);
  static bool wants_floor(const Source& source);
  void pump();
  void serve_floor();
  void serve_all();
  void pass_lines(Source& source);
  void pass(Source& source, std::size_t bytes);
  void regulate();

  EventLoop& loop_;
  Sink sink_;
  Watch sink_watch_;
  Timer patience_;
  std::list<Source> sources_;  // oldest first, so a dead rank's last words come before its replacement's first
  Source* floor_ = nullptr;
  bool is_mid_line_ = false;
  Writer last_writer_{};
};

}  // namespace encore::agent
