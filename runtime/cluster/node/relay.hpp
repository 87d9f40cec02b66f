// The standard streams of a node's ranks, as pipes whose bytes travel on the line to mpirun.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "runtime/agent/streams.hpp"
#include "runtime/cluster/node/uplink.hpp"

namespace encore::cluster {

class Relay final : public agent::Streams {
 public:
  Relay(agent::EventLoop& loop, Uplink& line, const Briefing& briefing)
      : loop_(loop), line_(line), merges_streams_(briefing.merges_streams), is_held_(briefing.job.holds_output) {}

  [[nodiscard]] bool merges_streams() const override { return merges_streams_; }
  void open(int rank, agent::OutputEnds readers) override;
  Descriptor open_input() override;
  void feed_input(Descriptor pipe) override;
  [[nodiscard]] Descriptor open_for_marks(int rank) const override;
  void catch_up(int rank) override;
  void close(int rank) override;
  void say(const std::string& line) override { line_.send(Said{line}); }

  /// Sends what all ranks have written, so that it outlives this node. Live output may wait for a slow reader.
  void catch_up_all();
  /// mpirun has passed on that many bytes.
  void credit(std::uint64_t bytes);
  void take(const InputBytes& input);

 private:
  struct Outlet {
    Descriptor pipe;
    std::optional<agent::Watch> watch;
  };
  using Outlets = std::array<Outlet, 2>;  // by agent::Stream

  std::size_t pass_on(int rank, agent::Stream stream, std::size_t most);
  void on_readable(int rank, agent::Stream stream);
  void regulate();
  void write_input();
  [[nodiscard]] bool has_room() const;

  agent::EventLoop& loop_;
  Uplink& line_;
  bool merges_streams_;
  bool is_held_;
  std::map<int, Outlets> open_;  // by rank
  std::uint64_t sent_bytes_ = 0;
  std::uint64_t credited_bytes_ = 0;

  Descriptor input_;  // of rank 0
  std::optional<agent::Watch> input_watch_;
  std::string unfed_;
};

}  // namespace encore::cluster
