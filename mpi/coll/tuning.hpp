// Where collectives change algorithm. None of these changes a result's bits: all reductions share one bracketing.
#pragma once

#include <cstdint>

namespace encore::mpi::tuning {

/// Up to this many ranks a root talks to each rank itself, which takes one hop. Beyond, it uses a binomial tree.
inline constexpr int flat_ranks = 16;
/// A flat reduction holds every rank's data at the root. Past this total it uses the tree.
inline constexpr std::int64_t flat_reduce_bytes = 64 << 10;
/// Up to this total every rank of an allreduce reduces all the data, in one round. Beyond, each reduces a slice.
inline constexpr std::int64_t redundant_allreduce_bytes = 16 << 10;
/// From this size a broadcast or reduce goes through the slots. Below it, ranks need not wait for each other.
inline constexpr std::int64_t rooted_slots_bytes = 16 << 10;
/// What a rank with a core of its own copies in one round of a broadcast: little, so that readers start early.
inline constexpr std::int64_t broadcast_round_bytes = 64 << 10;
/// What a rank with a core of its own stages in one round of any other collective: it should stay in the L2 cache.
inline constexpr std::int64_t round_bytes = 256 << 10;
/// A reduction over more than two ranks works on blocks of this size, so that partial results stay in the L1 cache.
inline constexpr std::int64_t reduce_block_bytes = 4 << 10;

}  // namespace encore::mpi::tuning
