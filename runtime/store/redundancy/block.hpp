// The memory of the shares that a node holds. A share may have many GiB, so its pages are taken as its pieces come, and
// given back in steps. It needs no descriptor, and no child process inherits it.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace encore::store::redundancy {

/// Pages on their way back to the system.
class Scrap {
 public:
  Scrap() = default;
  Scrap(const Scrap&) = delete;
  Scrap& operator=(const Scrap&) = delete;
  ~Scrap();

  void add(char* pages, std::uint64_t bytes);
  /// Frees a few MiB. Returns whether more is left.
  bool advance();

 private:
  std::vector<std::pair<char*, std::uint64_t>> ranges_;
};

class Block {
 public:
  explicit Block(Scrap& scrap) : scrap_(scrap) {}
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { scrap_.add(data_, mapped_); }

  [[nodiscard]] std::string_view contents() const { return {data_, filled_}; }
  /// Empties it, and keeps its pages.
  void clear() { filled_ = 0; }
  /// Gives back the pages past its contents, if they are most of it.
  void trim();
  /// Adds `factor` times `piece`, which is at `offset` of a term of `term_bytes`. Each term comes in order, and what
  /// lies past the contents counts as zero. Fails if there is too little memory for the whole term.
  void add(std::uint64_t offset, std::string_view piece, std::uint8_t factor, std::uint64_t term_bytes);

 private:
  void grow(std::uint64_t bytes, std::uint64_t term_bytes);

  Scrap& scrap_;
  char* data_ = nullptr;
  std::uint64_t filled_ = 0;
  std::uint64_t touched_ = 0;
  std::uint64_t granted_ = 0;  // up to here, free memory has been checked
  std::uint64_t mapped_ = 0;
};

}  // namespace encore::store::redundancy
