#include "mpi/datatype/constructors.hpp"

#include <cfloat>
#include <iterator>

#include "mpi/datatype/interpret.hpp"
#include "support/error.hpp"

namespace encore::mpi {
namespace {

using Numbers = std::vector<std::int64_t>;

void append(Numbers& numbers, std::int64_t scalar) { numbers.push_back(scalar); }

void append(Numbers& numbers, Integers array) {
  for (std::size_t index = 0; index < array.size(); ++index) numbers.push_back(array[index]);
}

/// Scalars and arrays, one after the other.
template <typename... Parts>
Numbers joined(Parts... parts) {
  Numbers numbers;
  (append(numbers, parts), ...);
  return numbers;
}

Ref<Datatype> derive(Combiner combiner, Numbers integers, Numbers addresses, Datatype& old) {
  return make_datatype({combiner, std::move(integers), std::move(addresses), {Ref<Datatype>(&old)}});
}

/// The kinds that gfortran has, narrowest first.
struct FortranKind {
  Combiner combiner;
  int precision;
  int range;
  Basic basic;
};

constexpr std::array<FortranKind, 13> fortran_kinds{{
    {Combiner::f90_real, FLT_DIG, 37, Basic::mpi_real4},
    {Combiner::f90_real, DBL_DIG, 307, Basic::mpi_real8},
    {Combiner::f90_real, LDBL_DIG, 4931, Basic::mpi_long_double},
    {Combiner::f90_real, 33, 4931, Basic::mpi_real16},
    {Combiner::f90_complex, FLT_DIG, 37, Basic::mpi_complex8},
    {Combiner::f90_complex, DBL_DIG, 307, Basic::mpi_complex16},
    {Combiner::f90_complex, LDBL_DIG, 4931, Basic::mpi_c_long_double_complex},
    {Combiner::f90_complex, 33, 4931, Basic::mpi_complex32},
    {Combiner::f90_integer, 0, 2, Basic::mpi_integer1},
    {Combiner::f90_integer, 0, 4, Basic::mpi_integer2},
    {Combiner::f90_integer, 0, 9, Basic::mpi_integer4},
    {Combiner::f90_integer, 0, 18, Basic::mpi_integer8},
    {Combiner::f90_integer, 0, 38, Basic::mpi_integer16},
}};

}  // namespace

Ref<Datatype> make_datatype(Constructor constructor) {
  for (std::size_t i = 0; i < constructor.types.size(); ++i) {
    if (!constructor.types[i]) fail(ErrorClass::type, "old datatype ", i, " is MPI_DATATYPE_NULL");
    if (constructor.types[i]->nesting() >= max_type_nesting) {
      fail(ErrorClass::type, "datatypes can be nested at most ", max_type_nesting, " deep");
    }
  }
  Shape shape = interpret(constructor);
  const bool committed = constructor.combiner == Combiner::dup && constructor.types[0]->is_committed();
  Ref<Datatype> type = make_ref<Datatype>(std::move(constructor), std::move(shape));
  if (committed) type->commit();
  return type;
}

Ref<Datatype> make_dup(Datatype& old) { return derive(Combiner::dup, {}, {}, old); }

Ref<Datatype> make_contiguous(std::int64_t count, Datatype& old) {
  return derive(Combiner::contiguous, {count}, {}, old);
}

Ref<Datatype> make_vector(std::int64_t count, std::int64_t block_length, std::int64_t stride, Datatype& old) {
  return derive(Combiner::vector, {count, block_length, stride}, {}, old);
}

Ref<Datatype> make_hvector(std::int64_t count, std::int64_t block_length, std::int64_t stride_bytes, Datatype& old) {
  return derive(Combiner::hvector, {count, block_length}, {stride_bytes}, old);
}

Ref<Datatype> make_indexed(Integers block_lengths, Integers displacements, Datatype& old) {
  return derive(Combiner::indexed, joined(std::ssize(block_lengths), block_lengths, displacements), {}, old);
}

Ref<Datatype> make_hindexed(Integers block_lengths, Integers displacements, Datatype& old) {
  return derive(Combiner::hindexed, joined(std::ssize(block_lengths), block_lengths), joined(displacements), old);
}

Ref<Datatype> make_indexed_block(std::int64_t block_length, Integers displacements, Datatype& old) {
  return derive(Combiner::indexed_block, joined(std::ssize(displacements), block_length, displacements), {}, old);
}

Ref<Datatype> make_hindexed_block(std::int64_t block_length, Integers displacements, Datatype& old) {
  return derive(Combiner::hindexed_block, {std::ssize(displacements), block_length}, joined(displacements), old);
}

Ref<Datatype> make_struct(Integers block_lengths, Integers displacements, std::span<const Ref<Datatype>> types) {
  return make_datatype({Combiner::structure, joined(std::ssize(block_lengths), block_lengths), joined(displacements),
                        std::vector(types.begin(), types.end())});
}

Ref<Datatype> make_subarray(Integers sizes, Integers subsizes, Integers starts, std::int64_t order, Datatype& old) {
  return derive(Combiner::subarray, joined(std::ssize(sizes), sizes, subsizes, starts, order), {}, old);
}

Ref<Datatype> make_darray(std::int64_t size, std::int64_t rank, Integers global_sizes, Integers distributions,
                          Integers distribution_arguments, Integers grid_sizes, std::int64_t order, Datatype& old) {
  Numbers integers = joined(size, rank, std::ssize(global_sizes), global_sizes, distributions, distribution_arguments,
                            grid_sizes, order);
  return derive(Combiner::darray, std::move(integers), {}, old);
}

Ref<Datatype> make_resized(Datatype& old, std::int64_t lb, std::int64_t extent) {
  return derive(Combiner::resized, {}, {lb, extent}, old);
}

Ref<Datatype> make_fortran_kind(Combiner combiner, int precision, int range) {
  for (const FortranKind& kind : fortran_kinds) {
    if (kind.combiner != combiner || kind.precision < precision || kind.range < range) continue;
    Numbers integers = combiner == Combiner::f90_integer ? Numbers{range} : Numbers{precision, range};
    Ref<Datatype> type = derive(combiner, std::move(integers), {}, predefined(kind.basic));
    type->commit();
    return type;
  }
  fail(ErrorClass::arg, "no Fortran kind has that precision and a decimal range of ", range);
}

}  // namespace encore::mpi
