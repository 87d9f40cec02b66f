// Says which epoch each of a rank's buffers holds. It is shared by the ranks and the agent, and starts as zeroes.
//
// A rank writes its image into a buffer that is not in force, and marks it with the epoch that it attempts. So the
// commit itself switches the buffers, a rank that dies mid-copy spoils nothing, and a rank with nothing new writes
// nothing. The agent pins one epoch while it reads it; only then does a rank need its third buffer.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <utility>

#include "support/descriptor.hpp"
#include "support/ids.hpp"
#include "support/memory.hpp"

namespace encore::store {

inline constexpr int buffers_per_rank = 3;
using BufferFiles = std::array<Descriptor, buffers_per_rank>;

inline BufferFiles create_buffer_files() {
  BufferFiles files;
  for (Descriptor& file : files) file = create_memory_file("encore-checkpoint", 0);
  return files;
}

/// One rank's entry. Only that rank writes it, once the job runs.
struct alignas(isolation_bytes) Shelf {
  struct Label {
    std::atomic<Epoch> from;  // the image holds from this epoch until a later one does; 0 if there is none
    std::uint64_t bytes;      // written while `from` is 0
  };

  [[nodiscard]] std::optional<int> in_force(Epoch epoch) const {
    std::optional<int> newest;
    Epoch newest_from{};
    for (int buffer = 0; buffer < buffers_per_rank; ++buffer) {
      const Epoch from = labels[buffer].from.load(std::memory_order_acquire);
      if (from <= newest_from || from > epoch) continue;
      newest = buffer;
      newest_from = from;
    }
    return newest;
  }

  std::array<Label, buffers_per_rank> labels;
};

class Catalog {
 public:
  static Catalog create(int ranks) {
    return Catalog(create_memory_file("encore-catalog", isolation_bytes + ranks * sizeof(Shelf)));
  }
  explicit Catalog(Descriptor file) : memory_(std::move(file)) {}

  /// The epoch that the agent reads, or 0. It pins only the current epoch, and then checks that it still is.
  [[nodiscard]] std::atomic<Epoch>& pinned() const { return *memory_.at<std::atomic<Epoch>>(0); }
  [[nodiscard]] Shelf& shelf(int rank) const { return memory_.at<Shelf>(isolation_bytes)[rank]; }
  [[nodiscard]] int ranks() const { return static_cast<int>((memory_.size() - isolation_bytes) / sizeof(Shelf)); }
  [[nodiscard]] const Descriptor& file() const { return memory_.file(); }

 private:
  SharedMemory memory_;
};

}  // namespace encore::store
