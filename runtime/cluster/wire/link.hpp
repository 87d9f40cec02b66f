// A connection between two processes of one job. Before any message passes, each end proves that it has the job's
// secret, by signing a random number of each. It never waits: the loop only wakes for it, and its
// owner then calls receive() until that gives nothing, and flush() before the next wait.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/agent/event_loop.hpp"
#include "runtime/agent/secret.hpp"
#include "runtime/cluster/wire/frames.hpp"

namespace encore::cluster {

class Link {
 public:
  enum class Role : std::uint8_t { caller, callee };

  Link(agent::EventLoop& loop, Descriptor socket, const agent::Secret& secret, Role role);

  /// It lasts until the next call. Whatever is wrong with the peer closes the link.
  std::optional<Frame> receive();
  /// Has the next receive() ask the socket, even if the loop has not run.
  void look_again() { is_stirred_ = true; }
  /// For an owner of many links: `note` is called whenever the loop wakes for this one.
  void on_stir(std::function<void()> note) { on_stir_ = std::move(note); }

  /// Queues a frame of two parts. It waits there for the peer's proof, and is dropped if the link is closed.
  void send(std::string_view front, std::string_view rest = {}, Frame::Kind kind = Frame::Kind::message);
  void flush();
  [[nodiscard]] std::size_t unsent_bytes() const { return held_.size() + outgoing_.size() - sent_; }

  /// While it is paused nothing passes either way, not even the news that the peer has gone.
  void pause(bool is_paused);
  void close(const std::string& cause);

  [[nodiscard]] bool is_proven() const { return is_proven_; }
  [[nodiscard]] bool is_closed() const { return !socket_; }
  /// Whether the peer itself has closed it. Anything on the way can reset a connection.
  [[nodiscard]] bool was_hung_up() const { return was_hung_up_; }
  [[nodiscard]] const std::string& cause() const { return cause_; }
  [[nodiscard]] const Descriptor& socket() const { return socket_; }

 private:
  void watch();
  bool read_more();
  void shake_hands(const Frame& frame);
  void send_handshake(std::string_view bytes);
  [[nodiscard]] std::string words_of(Role signer) const;

  agent::EventLoop& loop_;
  Descriptor socket_;
  agent::Secret secret_;
  Role role_;
  std::optional<agent::Watch> watch_;  // unless it is closed or paused
  std::function<void()> on_stir_;
  bool is_stirred_ = false;
  bool was_hung_up_ = false;
  std::string cause_;

  std::string callers_number_;
  std::string callees_number_;
  bool is_proven_ = false;

  FrameReader reader_;
  std::string held_;  // until the peer is proven
  std::string outgoing_;
  std::size_t sent_ = 0;
};

}  // namespace encore::cluster
