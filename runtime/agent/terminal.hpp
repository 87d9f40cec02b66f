// mpirun's end of all ranks' standard streams: pipes for processes of its own, and bytes that other agents relay.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "runtime/agent/console.hpp"
#include "runtime/agent/holdback.hpp"
#include "runtime/agent/streams.hpp"

namespace encore::agent {

class Terminal final : public Streams {
 public:
  Terminal(EventLoop& loop, int ranks, bool tags_output)
      : loop_(loop), console_(loop, tags_output), processes_(ranks) {}

  /// --output=committed. No process may have been opened.
  void hold_output(Holdback::EpochSource epoch, std::string_view secret);

  [[nodiscard]] bool merges_streams() const override { return !holdback_ && console_.has_one_stream(); }
  void open(int rank, OutputEnds readers) override;
  Descriptor open_input() override { return console_.open_input(); }
  void feed_input(Descriptor pipe) override { console_.feed_input(std::move(pipe)); }
  [[nodiscard]] Descriptor open_for_marks(int rank) const override;
  void catch_up(int rank) override { console_.catch_up(writer(rank)); }
  void close(int rank) override { console_.close(writer(rank)); }
  void say(const std::string& line) override { console_.say(line); }

  /// For a process on another node, in place of open().
  void open_relayed(int rank);
  void feed(int rank, Stream stream, std::string_view bytes);
  void close_relayed(int rank);

  Console& console() { return console_; }
  /// Null unless output is held.
  Holdback* holdback() { return holdback_ ? &*holdback_ : nullptr; }

 private:
  [[nodiscard]] Output::Writer writer(int rank) const;

  EventLoop& loop_;
  Console console_;
  std::optional<Holdback> holdback_;
  std::vector<int> processes_;  // by rank: how many it has had
};

}  // namespace encore::agent
