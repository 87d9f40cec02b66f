// --output=committed: stands between each rank's stdout and the console, and passes on only what no rollback can undo.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "runtime/agent/console.hpp"
#include "runtime/agent/transcript.hpp"

namespace encore::agent {

class Holdback {
 public:
  /// Gives the job's epoch.
  using EpochSource = std::function<Epoch()>;

  Holdback(EventLoop& loop, Console& console, EpochSource epoch, int ranks, std::string_view secret);

  /// Takes the stdout of the rank's next process. What its last one wrote since the last commit is dropped.
  void open(int rank, Descriptor reader);
  /// The same for a process on another node, whose stdout is given to feed().
  void begin_process(int rank);
  void feed(int rank, std::string_view bytes);
  void end_process(int rank);
  /// Another writing end of that pipe, for the process's marks.
  [[nodiscard]] Descriptor open_for_marks(int rank) const;
  /// Every process is parked or dead, and the job is about to go on from its epoch.
  void roll_back();
  /// No rollback can follow, so all is passed on from now on.
  void let_go();
  /// Takes what the pipes hold, and closes them.
  void close_all();

  [[nodiscard]] const Transcript& transcript(int rank) const { return lanes_[rank].transcript; }

 private:
  struct Lane {
    Lane(Transcript empty, Descriptor to_console) : transcript(std::move(empty)), out(std::move(to_console)) {}

    Transcript transcript;
    Descriptor out;  // to the console; closed when all has been passed on
    Descriptor in;
    bool is_fed = false;
    std::optional<Watch> in_watch;
    std::optional<Watch> out_watch;
  };

  void on_readable(Lane& lane);
  void take(Lane& lane, std::string_view bytes);
  std::size_t read_into(Lane& lane, std::size_t most);
  void catch_up(Lane& lane);
  static void close_input(Lane& lane);
  void pump(Lane& lane);
  void pump_all();

  EventLoop& loop_;
  Console& console_;
  EpochSource epoch_;
  std::deque<Lane> lanes_;
  Timer commit_poll_;  // ranks commit without the agent
  bool is_holding_ = true;
  bool is_final_ = false;
};

}  // namespace encore::agent
