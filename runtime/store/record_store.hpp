// One rank's record of its handles, in a memory file that outlives it.
//
// A rank has two places, and each says from which epoch on it holds. A new record goes to the place that is not in
// force, marked with the epoch that is being attempted, so the commit itself switches them and an unchanged record
// costs nothing.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/descriptor.hpp"
#include "support/ids.hpp"

namespace encore::runtime {

class RecordStore {
 public:
  static constexpr std::size_t max_record_bytes = std::size_t{64} << 20;

  RecordStore(const Descriptor& file, int rank) : file_(file), rank_(rank) {}

  /// Drops what was staged for an epoch after `committed`, and returns the record in force; empty if there is none.
  std::string rewind(Epoch committed);
  /// Makes `record` hold from the epoch after `committed`. If that attempt does not commit, rewind() must follow.
  void stage(Epoch committed, std::string_view record);

 private:
  struct Head {
    std::uint32_t version = 0;
    Epoch from{};  // 0 in a place that holds nothing
    std::uint64_t bytes = 0;
  };

  [[nodiscard]] std::int64_t offset_of(int place) const;
  [[nodiscard]] Head read_head(int place) const;
  void write_head(int place, const Head& head) const;
  [[nodiscard]] std::optional<int> place_in_force(Epoch committed) const;

  const Descriptor& file_;
  int rank_;
};

}  // namespace encore::runtime
