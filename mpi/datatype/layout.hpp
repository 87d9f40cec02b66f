// Where a datatype's bytes lie, in the order in which they are packed, as a small immutable tree of loops.
// Its size follows the arguments of the constructors, never the number of elements that they describe.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

namespace encore::mpi {

struct Sequence;

/// `count` equal items, `stride` bytes apart, the first at `displacement`.
struct Loop {
  std::int64_t displacement = 0;
  std::int64_t count = 1;
  std::int64_t stride = 0;
  std::int64_t item_bytes = 0;
  std::shared_ptr<const Sequence> item;  ///< null if an item is one run of bytes

  [[nodiscard]] std::int64_t bytes() const { return count * item_bytes; }
  [[nodiscard]] bool is_run() const { return count == 1 && !item; }
};

/// Parts that follow each other in the packed stream: either plain runs or loops.
struct Sequence {
  std::vector<std::int64_t> starts;  ///< each part's offset in the packed stream, then the total
  std::vector<std::int64_t> run_displacements;
  std::int64_t equal_run_bytes = 0;  ///< the length of every run, if they all have the same
  std::vector<Loop> loops;
};

inline Loop run_of(std::int64_t bytes, std::int64_t displacement = 0) { return {displacement, 1, 0, bytes, nullptr}; }

// These merge adjacent runs and evenly spaced loops. The caller has checked that sizes and bounds don't overflow.
Loop shifted(Loop loop, std::int64_t displacement);
Loop repeated(const Loop& loop, std::int64_t count, std::int64_t stride);

/// Joins loops one after the other.
class LoopChain {
 public:
  void append(Loop loop);
  [[nodiscard]] Loop finish() &&;

 private:
  std::vector<Loop> parts_;
};

}  // namespace encore::mpi
