#include "runtime/cluster/wire/link.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "support/error.hpp"

namespace encore::cluster {
namespace {

constexpr std::size_t digest_bytes = sizeof(agent::Digest);

std::string as_bytes(const agent::Digest& digest) { return {digest.begin(), digest.end()}; }

bool must_try_later() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

Link::Link(agent::EventLoop& loop, Descriptor socket, const agent::Secret& secret, Role role)
    : loop_(loop), socket_(std::move(socket)), secret_(secret), role_(role) {
  watch();
  if (role == Role::caller) send_handshake(callers_number_ = as_bytes(agent::random_digest()));
}

void Link::watch() {
  watch_.emplace(loop_, socket_.get(), [this] {
    is_stirred_ = true;
    if (on_stir_) on_stir_();
  });
}

void Link::pause(bool is_paused) {
  watch_.reset();
  if (!is_paused && socket_) watch();
}

void Link::close(const std::string& cause) {
  if (cause_.empty()) cause_ = cause;
  watch_.reset();
  socket_ = {};
  held_ = outgoing_ = {};
  sent_ = 0;
}

std::optional<Frame> Link::receive() try {
  while (watch_) {
    const std::optional<Frame> frame = reader_.next();
    if (!frame) {
      if (!read_more()) break;
    } else if (is_proven_) {
      return frame;
    } else {
      shake_hands(*frame);
    }
  }
  return std::nullopt;
} catch (const Error& error) {
  close(error.what());
  return std::nullopt;
}

/// Once for each stir, so that no peer keeps the loop to itself.
bool Link::read_more() {
  if (!std::exchange(is_stirred_, false)) return false;
  const std::span<char> room = reader_.room();
  const ssize_t got = ::recv(socket_.get(), room.data(), room.size(), 0);
  if (got > 0) {
    reader_.add(got);
  } else if (got == 0 || !must_try_later()) {
    was_hung_up_ = got == 0 && cause_.empty();
    close(got == 0 ? "the connection was closed" : std::generic_category().message(errno));
  }
  return got > 0;
}

std::string Link::words_of(Role signer) const {
  return (signer == Role::caller ? "caller" : "callee") + callers_number_ + callees_number_;
}

/// The caller sends its number; the callee its own, and its proof; the caller its proof.
void Link::shake_hands(const Frame& frame) {
  const bool is_caller = role_ == Role::caller;
  if (frame.kind != Frame::Kind::handshake || frame.bytes.size() != (is_caller ? 2 : 1) * digest_bytes) {
    return close("it is no part of this job");
  }
  if (callers_number_.empty()) {
    callers_number_ = frame.bytes;
    callees_number_ = as_bytes(agent::random_digest());
    return send_handshake(callees_number_ + as_bytes(secret_.sign(words_of(Role::callee))));
  }
  if (is_caller) callees_number_ = frame.bytes.substr(0, digest_bytes);
  agent::Digest proof{};
  std::copy(frame.bytes.end() - digest_bytes, frame.bytes.end(), proof.begin());
  if (!secret_.has_signed(words_of(is_caller ? Role::callee : Role::caller), proof)) {
    return close("it does not have this job's secret");
  }
  if (is_caller) send_handshake(as_bytes(secret_.sign(words_of(Role::caller))));
  is_proven_ = true;
  reader_.trust();
  outgoing_ += std::exchange(held_, {});
}

void Link::send_handshake(std::string_view bytes) {
  outgoing_.append(frame_head(Frame::Kind::handshake, bytes.size())).append(bytes);
}

void Link::send(std::string_view front, std::string_view rest, Frame::Kind kind) {
  if (is_closed()) return;
  (is_proven_ ? outgoing_ : held_).append(frame_head(kind, front.size() + rest.size())).append(front).append(rest);
}

void Link::flush() {
  if (!watch_ || outgoing_.empty()) return;
  const ssize_t taken = ::send(socket_.get(), &outgoing_[sent_], outgoing_.size() - sent_, MSG_NOSIGNAL);
  if (taken >= 0) {
    sent_ += taken;
  } else if (!must_try_later()) {
    // The link stays open for what the peer said before it went.
    if (cause_.empty() && errno != EPIPE) cause_ = std::generic_category().message(errno);
    ::shutdown(socket_.get(), SHUT_RDWR);
    sent_ = outgoing_.size();
  }
  if (sent_ >= outgoing_.size() - sent_) outgoing_.erase(0, std::exchange(sent_, 0));
  watch_->await(outgoing_.empty() ? agent::Readiness::readable : agent::Readiness::either);
}

}  // namespace encore::cluster
