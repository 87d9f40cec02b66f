#include "runtime/cluster/wire/frames.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "support/error.hpp"

namespace encore::cluster {
namespace {

constexpr std::array<char, 3> frame_mark{'\xe7', 'n', 'c'};

struct FrameHead {
  std::array<char, 3> mark = frame_mark;
  Frame::Kind kind{};
  std::uint32_t bytes = 0;
};

void check_length(std::size_t bytes, std::size_t limit) {
  if (bytes > limit) fail(ErrorClass::other, "a frame has at most ", limit, " bytes, not ", bytes);
}

}  // namespace

std::string frame_head(Frame::Kind kind, std::size_t bytes) {
  check_length(bytes, max_frame_bytes);
  const FrameHead head{.kind = kind, .bytes = static_cast<std::uint32_t>(bytes)};
  return {reinterpret_cast<const char*>(&head), sizeof head};
}

std::span<char> FrameReader::room() {
  constexpr std::size_t usual_room = 4096;
  if (begin_ != 0) std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  // A long frame gets room only as it comes, so a head alone claims little memory.
  const std::size_t needed = std::max(std::min(wanted_, 2 * end_), end_) + std::min(usual_room, limit_);
  if (buffer_.size() < needed) buffer_.resize(needed);
  return std::span(buffer_).subspan(end_);
}

std::optional<Frame> FrameReader::next() {
  FrameHead head;
  if (end_ - begin_ < sizeof head) return std::nullopt;
  std::memcpy(static_cast<void*>(&head), &buffer_[begin_], sizeof head);
  if (head.mark != frame_mark || head.kind > Frame::Kind::parcel) fail(ErrorClass::other, "it sent no frame of ours");
  check_length(head.bytes, limit_);
  wanted_ = sizeof head + head.bytes;
  if (end_ - begin_ < wanted_) return std::nullopt;
  const Frame frame{head.kind, {buffer_.data() + begin_ + sizeof head, head.bytes}};
  begin_ += std::exchange(wanted_, 0);
  return frame;
}

}  // namespace encore::cluster
