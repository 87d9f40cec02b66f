// Cuts a stream of bytes into frames. It does no I/O, and trusts nothing that it is given.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace encore::cluster {

inline constexpr std::size_t max_stranger_frame_bytes = 64;
inline constexpr std::size_t max_frame_bytes = std::size_t{256} << 20;

struct Frame {
  enum class Kind : std::uint8_t { handshake, message, parcel };

  Kind kind = Kind::message;
  std::string_view bytes;
};

/// What goes before a frame of `bytes`. Throws if that is too long.
std::string frame_head(Frame::Kind kind, std::size_t bytes);

class FrameReader {
 public:
  /// Lifts the limit from a stranger's to max_frame_bytes.
  void trust() { limit_ = max_frame_bytes; }

  /// Where the next bytes go. This ends the life of earlier frames.
  std::span<char> room();
  void add(std::size_t bytes) { end_ += bytes; }
  /// Nothing until a whole frame has come. Throws an Error as soon as its head is wrong.
  std::optional<Frame> next();

 private:
  std::vector<char> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::size_t limit_ = max_stranger_frame_bytes;
  std::size_t wanted_ = 0;  // for the frame at begin_, if its head has come
};

}  // namespace encore::cluster
