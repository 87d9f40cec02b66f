#include "runtime/store/redundancy/block.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "runtime/store/redundancy/field.hpp"
#include "support/error.hpp"
#include "support/headroom.hpp"
#include "support/memory.hpp"

namespace encore::store::redundancy {
namespace {

constexpr std::uint64_t block_step_bytes = std::uint64_t{16} << 20;
constexpr std::uint64_t small_block_bytes = std::uint64_t{256} << 10;  // not worth asking for, or giving back

[[noreturn]] void fail_to_hold(std::uint64_t bytes, const std::string& cause) {
  fail(ErrorClass::no_mem, "too little memory to hold ", bytes, " bytes for other nodes' checkpoints: ", cause);
}

}  // namespace

Scrap::~Scrap() {
  for (const auto& [pages, bytes] : ranges_) ::munmap(pages, bytes);
}

void Scrap::add(char* pages, std::uint64_t bytes) {
  if (bytes > 0) ranges_.emplace_back(pages, bytes);
}

bool Scrap::advance() {
  for (std::uint64_t budget = block_step_bytes; budget > 0 && !ranges_.empty();) {
    auto& [pages, bytes] = ranges_.back();
    const std::uint64_t step = std::min(bytes, budget);
    bytes -= step;
    budget -= step;
    ::munmap(pages + bytes, step);
    if (bytes == 0) ranges_.pop_back();
  }
  return !ranges_.empty();
}

void Block::trim() {
  if (mapped_ <= small_block_bytes || filled_ >= mapped_ / 4) return;
  const std::uint64_t rest = round_up(filled_, page_bytes);
  scrap_.add(data_ + rest, mapped_ - rest);
  touched_ = granted_ = mapped_ = rest;
  if (rest == 0) data_ = nullptr;
}

void Block::add(std::uint64_t offset, std::string_view piece, std::uint8_t factor, std::uint64_t term_bytes) {
  const std::uint64_t end = offset + piece.size();
  invariant(offset <= filled_ && end <= term_bytes, "a term comes in order");
  if (piece.empty()) return;
  if (end > touched_) grow(round_up(end, page_bytes), term_bytes);
  if (factor == 1 && offset == filled_) {
    std::memcpy(data_ + offset, piece.data(), piece.size());
  } else {
    if (end > filled_) std::memset(data_ + filled_, 0, end - filled_);
    add_multiple(data_ + offset, piece, factor);
  }
  filled_ = std::max(filled_, end);
}

void Block::grow(std::uint64_t bytes, std::uint64_t term_bytes) {
  const std::uint64_t wanted = round_up(term_bytes, page_bytes);
  if (bytes > granted_) {
    // Linux would rather kill a process than refuse it pages, so this asks before each step.
    const std::uint64_t missing = wanted - touched_;
    const std::uint64_t step = std::min(missing, block_step_bytes);
    const auto headroom = missing > small_block_bytes ? memory_headroom() : std::nullopt;
    if (headroom && *headroom < missing + step) fail_to_hold(term_bytes, text("only ", *headroom, " bytes are free"));
    granted_ = touched_ + step;
  }
  if (wanted > mapped_) {
    void* address = data_ == nullptr
                        ? ::mmap(nullptr, wanted, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                        : ::mremap(data_, mapped_, wanted, MREMAP_MAYMOVE);
    if (address == MAP_FAILED) fail_to_hold(term_bytes, "cannot map them: " + std::generic_category().message(errno));
    data_ = static_cast<char*>(address);
    mapped_ = wanted;
    ::madvise(data_, mapped_, MADV_DONTDUMP);
    ::madvise(data_, mapped_, MADV_DONTFORK);
  }
  // One call instead of a fault for each page. Before Linux 5.14 it fails, and the faults do the same.
  ::madvise(data_ + touched_, bytes - touched_, MADV_POPULATE_WRITE);
  touched_ = bytes;
}

}  // namespace encore::store::redundancy
