#include "mpi/datatype/constructors.hpp"

#include <iterator>

#include "mpi/datatype/interpret.hpp"
#include "support/error.hpp"

namespace encore::mpi {
namespace {

using Numbers = std::vector<std::int64_t>;

void append(Numbers& numbers, std::int64_t scalar) { numbers.push_back(scalar); }

template <typename T>
void append(Numbers& numbers, std::span<const T> array) {
  numbers.insert(numbers.end(), array.begin(), array.end());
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

Ref<Datatype> make_indexed(std::span<const int> block_lengths, std::span<const int> displacements, Datatype& old) {
  return derive(Combiner::indexed, joined(std::ssize(block_lengths), block_lengths, displacements), {}, old);
}

Ref<Datatype> make_hindexed(std::span<const int> block_lengths, std::span<const long> displacements, Datatype& old) {
  return derive(Combiner::hindexed, joined(std::ssize(block_lengths), block_lengths), joined(displacements), old);
}

Ref<Datatype> make_indexed_block(std::int64_t block_length, std::span<const int> displacements, Datatype& old) {
  return derive(Combiner::indexed_block, joined(std::ssize(displacements), block_length, displacements), {}, old);
}

Ref<Datatype> make_hindexed_block(std::int64_t block_length, std::span<const long> displacements, Datatype& old) {
  return derive(Combiner::hindexed_block, {std::ssize(displacements), block_length}, joined(displacements), old);
}

Ref<Datatype> make_struct(std::span<const int> block_lengths, std::span<const long> displacements,
                          std::span<const Ref<Datatype>> types) {
  return make_datatype({Combiner::structure, joined(std::ssize(block_lengths), block_lengths), joined(displacements),
                        std::vector(types.begin(), types.end())});
}

Ref<Datatype> make_subarray(std::span<const int> sizes, std::span<const int> subsizes, std::span<const int> starts,
                            std::int64_t order, Datatype& old) {
  return derive(Combiner::subarray, joined(std::ssize(sizes), sizes, subsizes, starts, order), {}, old);
}

Ref<Datatype> make_darray(std::int64_t size, std::int64_t rank, std::span<const int> global_sizes,
                          std::span<const int> distributions, std::span<const int> distribution_arguments,
                          std::span<const int> grid_sizes, std::int64_t order, Datatype& old) {
  Numbers integers = joined(size, rank, std::ssize(global_sizes), global_sizes, distributions, distribution_arguments,
                            grid_sizes, order);
  return derive(Combiner::darray, std::move(integers), {}, old);
}

Ref<Datatype> make_resized(Datatype& old, std::int64_t lb, std::int64_t extent) {
  return derive(Combiner::resized, {}, {lb, extent}, old);
}

}  // namespace encore::mpi
