// A queue of bytes whose newest can be taken back. It keeps a bounded tail in memory, and the rest in a file with no
// name in TMPDIR. Positions count from the first byte that it ever held.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/descriptor.hpp"

namespace encore::agent {

class Spool {
 public:
  static constexpr std::size_t most_in_memory = 128 << 10;

  [[nodiscard]] std::uint64_t begin() const { return begin_; }
  [[nodiscard]] std::uint64_t end() const { return tail_begin_ + tail_.size(); }

  void append(std::string_view bytes) { tail_ += bytes; }
  /// Moves the tail to the file if it is too long. After an Error all is as before.
  void spill();
  void cut_at(std::uint64_t position);
  /// Some of the oldest bytes, at least one, that lie before `limit`.
  [[nodiscard]] std::string front(std::uint64_t limit) const;
  void drop_front(std::size_t bytes);

 private:
  void shrink_file();

  Descriptor file_;
  std::uint64_t file_begin_ = 0;  // the position of the file's first byte
  std::uint64_t begin_ = 0;
  std::uint64_t tail_begin_ = 0;
  std::string tail_;
};

}  // namespace encore::agent
