#include "runtime/agent/spool.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>

#include "support/error.hpp"
#include "support/files.hpp"

namespace encore::agent {
namespace {

constexpr std::uint64_t spool_piece_bytes = 64 << 10;
constexpr std::uint64_t hole_bytes = 4 << 20;
constexpr const char* spool_name = "the file for held output";

Descriptor create_nameless_file() {
  const char* folder = temporary_folder();
  Descriptor file(::open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (file) return file;
  std::string path = text(folder, "/encore-output-XXXXXX");  // for a file system without O_TMPFILE
  file = Descriptor(::mkostemp(path.data(), O_CLOEXEC));
  if (!file) fail_system(text("cannot create a file in ", folder));
  ::unlink(path.c_str());
  return file;
}

}  // namespace

void Spool::spill() {
  if (tail_.size() <= most_in_memory) return;
  if (!file_) file_ = create_nameless_file();
  if (begin_ == tail_begin_) file_begin_ = begin_;
  write_at(file_, tail_begin_ - file_begin_, std::as_bytes(std::span(tail_)), spool_name);
  tail_begin_ = end();
  tail_.clear();
}

void Spool::cut_at(std::uint64_t position) {
  invariant(begin_ <= position && position <= end(), "output that was passed on is not taken back");
  if (position >= tail_begin_) return tail_.resize(position - tail_begin_);
  tail_.clear();
  tail_begin_ = position;
  shrink_file();
}

std::string Spool::front(std::uint64_t limit) const {
  if (begin_ == tail_begin_) return tail_.substr(0, std::min(limit - begin_, spool_piece_bytes));
  std::string piece(std::min(std::min(limit, tail_begin_) - begin_, spool_piece_bytes), '\0');
  if (read_at(file_, begin_ - file_begin_, std::as_writable_bytes(std::span(piece)), spool_name) != piece.size()) {
    fail(ErrorClass::other, spool_name, " has shrunk");
  }
  return piece;
}

void Spool::drop_front(std::size_t bytes) {
  if (begin_ == tail_begin_) {
    tail_.erase(0, bytes);
    begin_ = tail_begin_ += bytes;
    return;
  }
  const std::uint64_t holes_before = (begin_ - file_begin_) / hole_bytes;
  begin_ += bytes;
  if (begin_ == tail_begin_) return shrink_file();
  if ((begin_ - file_begin_) / hole_bytes == holes_before) return;
  ::fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(holes_before * hole_bytes),
              hole_bytes);
}

void Spool::shrink_file() {
  if (begin_ == tail_begin_) {
    file_ = {};
  } else if (::ftruncate(file_.get(), static_cast<off_t>(tail_begin_ - file_begin_)) != 0) {
    fail_system(text("cannot shrink ", spool_name));
  }
}

}  // namespace encore::agent
