#include "tests/simulation/nodes/stand_ins.hpp"

#include <cstdlib>
#include <cstring>

#include "runtime/store/redundancy/block.hpp"
#include "runtime/store/redundancy/field.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

extern "C" void __sanitizer_cov_trace_pc() { ++encore::simulation::nodes::operations; }

namespace encore {

std::size_t read_at(const Descriptor& file, std::uint64_t offset, std::span<std::byte> to, std::string_view) {
  return static_cast<const simulation::nodes::File&>(file).bytes.copy(reinterpret_cast<char*>(to.data()), to.size(),
                                                                      offset);
}

void write_at(const Descriptor& file, std::uint64_t offset, std::span<const std::byte> from, std::string_view) {
  if (from.empty()) return;
  static_cast<const simulation::nodes::File&>(file).bytes.replace(
      offset, from.size(), reinterpret_cast<const char*>(from.data()), from.size());
}

/// So that the seed is reported.
void abort_on_broken_invariant(const char* what, const char* file, int line) {
  fail(ErrorClass::intern, file, ':', line, ": it does not hold that ", what);
}

namespace store::redundancy {

// A block is on the heap, since each real one is a mapping.

Scrap::~Scrap() { ranges_.clear(); }
void Scrap::add(char* pages, std::uint64_t) { std::free(pages); }
bool Scrap::advance() { return false; }
void Block::trim() {}

void Block::add(std::uint64_t offset, std::string_view piece, std::uint8_t factor, std::uint64_t term_bytes) {
  const std::uint64_t end = offset + piece.size();
  invariant(offset <= filled_ && end <= term_bytes, "a term comes in order");
  if (piece.empty()) return;
  if (end > filled_) {
    void* const grown = std::realloc(data_, end);
    invariant(grown != nullptr, "the simulator has memory");
    data_ = static_cast<char*>(grown);
    std::memset(data_ + filled_, 0, end - filled_);
    filled_ = end;
  }
  add_multiple(data_ + offset, piece, factor);
}

}  // namespace store::redundancy
}  // namespace encore
