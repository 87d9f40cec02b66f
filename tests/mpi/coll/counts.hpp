// The numbers of ints that collectives are tried with.
#pragma once

#include <cstdlib>
#include <set>

#include "mpi/coll/tuning.hpp"
#include "tests/harness/mpi_test.hpp"

namespace encore::test {

/// ENCORE_TEST_THRESHOLDS asks for the counts at which an algorithm across nodes gives way to another.
inline bool tries_thresholds() { return std::getenv("ENCORE_TEST_THRESHOLDS") != nullptr; }

/// The usual counts, or else those up to `most` on both sides of each threshold, for one rank and for all together.
inline Ints counts_to_try(const Ints& usual, int most) {
  if (!tries_thresholds()) return usual;
  const mpi::tuning::Across& at = mpi::tuning::across;
  std::set<int> counts;
  for (const std::int64_t bytes : {at.relayed_bytes, at.wide_tree_bytes, at.bundled_bytes, at.undivided_bytes,
                                   at.undivided_pair_bytes, 3 * at.slice_bytes, 2 * at.lane_bytes, 3 * at.lane_bytes,
                                   2 * at.segment_bytes, at.pass_bytes, 6 * at.pass_slice_bytes}) {
    for (const int ranks : {1, world_size()}) {
      const int count = static_cast<int>(bytes / 4 / ranks);
      if (count <= most) counts.insert({count - 1, count, count + 1});
    }
  }
  return {counts.begin(), counts.end()};
}

}  // namespace encore::test
