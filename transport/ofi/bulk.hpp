// Moves long, contiguous data between the program's own buffers, with no copy of ours. libfabric gives a send buffer
// back early only when its endpoint is closed, so this has a port of its own, which is opened on first use and closed
// at a recovery.
//
// The receiver posts first and gives the sender a ticket, in a packet. Its tag derives from the job's key, so no
// stranger's message meets the receive, and no message of ours is ever unexpected.
#pragma once

#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "transport/ofi/links.hpp"

namespace encore::ofi {

struct Ticket {
  std::uint64_t tag;
  std::uint64_t port_bytes;
  std::array<char, transport::max_card_bytes> port;
};

class Bulk {
 public:
  Bulk(Station& station, Troubles& troubles, const Identity& identity)
      : station_(station), troubles_(troubles), self_(identity.self), generation_(identity.generation) {}

  // A transfer goes by a number that is the caller's choice. If a buffer is refused, its data must go in packets.

  bool hold(std::uint64_t id, ProcessId peer, std::span<std::byte> data);
  /// For data that is held, and not sent after all. An unknown number is ignored.
  void let_go(std::uint64_t id);
  void send(std::uint64_t id, const Ticket& ticket);
  /// The data must fill the room.
  std::optional<Ticket> receive(std::uint64_t id, ProcessId peer, std::span<std::byte> room);
  /// The next transfer that is through, and whose buffer has been let go of.
  std::optional<std::uint64_t> take_finished();

  /// Null while it is closed.
  [[nodiscard]] Port* port() const { return port_.get(); }
  [[nodiscard]] bool is_busy() const { return under_way_ > 0; }
  bool pump();
  [[nodiscard]] std::optional<Clock::duration> retry_pause() const;
  void weigh(const ReachSurvey& survey);
  [[nodiscard]] bool has_finished() const { return !finished_.empty(); }
  [[nodiscard]] bool has_backlog() const { return !backlog_.empty(); }

  /// Lets go of every buffer at once, and holds none until restart().
  void abandon();
  void restart(Generation generation);

 private:
  struct Held : Operation {
    std::uint64_t id;
    ProcessId peer;
    Access access;
    Region region;
    std::span<std::byte> buffer;
    Address to;
    std::uint64_t tag;
  };

  struct Partner {
    std::string port;  // empty until something is sent to it
    std::size_t in_flight = 0;
    Backoff backoff;
    bool is_connected = false;
  };

  bool open();
  Held* enrol(std::uint64_t id, ProcessId peer, std::span<std::byte> buffer, Access access);
  bool post(Held& held);
  void complete(const Completion& completion);

  Station& station_;
  Troubles& troubles_;
  ProcessId self_;
  Generation generation_;
  std::unordered_map<std::uint64_t, Held> held_;
  std::unique_ptr<Port> port_;  // after the operations, so that it is closed before they go
  std::unordered_map<ProcessId, Partner> partners_;
  std::vector<Held*> backlog_;
  std::deque<std::uint64_t> finished_;
  std::uint64_t tickets_ = 0;
  std::size_t under_way_ = 0;
  std::size_t in_flight_ = 0;
  bool may_open_ = true;
};

}  // namespace encore::ofi
