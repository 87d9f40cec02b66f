// The standard's datatype constructors. Each fails with a text that names the bad argument. A new type is not
// committed, except for the duplicate of one that is.
#pragma once

#include <cstdint>
#include <span>

#include "mpi/datatype/datatype.hpp"
#include "mpi/datatype/integers.hpp"

namespace encore::mpi {

inline constexpr int order_c = 56;
inline constexpr int order_fortran = 57;
inline constexpr int distribute_block = 121;
inline constexpr int distribute_cyclic = 122;
inline constexpr int distribute_none = 123;
inline constexpr int default_darg = -49767;

/// Packing and destroying a type recurse, so these limits bound their stack.
inline constexpr int max_type_nesting = 1024;
inline constexpr int max_array_dimensions = 32;

/// Trusts nothing in `constructor`, which may come from a checkpoint.
Ref<Datatype> make_datatype(Constructor constructor);

Ref<Datatype> make_dup(Datatype& old);
Ref<Datatype> make_contiguous(std::int64_t count, Datatype& old);
Ref<Datatype> make_vector(std::int64_t count, std::int64_t block_length, std::int64_t stride, Datatype& old);
Ref<Datatype> make_hvector(std::int64_t count, std::int64_t block_length, std::int64_t stride_bytes, Datatype& old);
Ref<Datatype> make_indexed(Integers block_lengths, Integers displacements, Datatype& old);
Ref<Datatype> make_hindexed(Integers block_lengths, Integers displacements, Datatype& old);
Ref<Datatype> make_indexed_block(std::int64_t block_length, Integers displacements, Datatype& old);
Ref<Datatype> make_hindexed_block(std::int64_t block_length, Integers displacements, Datatype& old);
Ref<Datatype> make_struct(Integers block_lengths, Integers displacements, std::span<const Ref<Datatype>> types);
Ref<Datatype> make_subarray(Integers sizes, Integers subsizes, Integers starts, std::int64_t order, Datatype& old);
Ref<Datatype> make_darray(std::int64_t size, std::int64_t rank, Integers global_sizes, Integers distributions,
                          Integers distribution_arguments, Integers grid_sizes, std::int64_t order, Datatype& old);
Ref<Datatype> make_resized(Datatype& old, std::int64_t lb, std::int64_t extent);
/// For one of the three f90 combiners. An argument that is not to count is `undefined`.
Ref<Datatype> make_fortran_kind(Combiner combiner, int precision, int range);

}  // namespace encore::mpi
