#include "mpi/datatype/interpret.hpp"

#include <algorithm>
#include <span>

#include "mpi/datatype/constructors.hpp"
#include "support/error.hpp"

namespace encore::mpi {
namespace {

using Arguments = std::span<const std::int64_t>;

void expect_arguments(const Constructor& given, std::size_t integers, std::size_t addresses, std::size_t types) {
  if (given.integers.size() == integers && given.addresses.size() == addresses && given.types.size() == types) return;
  fail(ErrorClass::arg, "the datatype's constructor needs ", integers, " integers, ", addresses, " addresses and ",
       types, " datatypes, but has ", given.integers.size(), ", ", given.addresses.size(), " and ", given.types.size());
}

std::int64_t checked_count(std::int64_t count) {
  if (count < 0) fail(ErrorClass::count, "the count is ", count, ", but must not be negative");
  return count;
}

/// The length of the constructor's arrays, which is its integer number `position`.
std::size_t array_length(const Constructor& given, std::size_t position) {
  if (position >= given.integers.size()) fail(ErrorClass::arg, "the datatype's constructor lacks its count");
  const auto length = static_cast<std::size_t>(checked_count(given.integers[position]));
  if (length > given.integers.size() + given.addresses.size()) {
    fail(ErrorClass::arg, "the datatype's constructor has a count of ", length, " but shorter arrays");
  }
  return length;
}

std::int64_t checked_block_length(std::int64_t length) {
  if (length < 0) fail(ErrorClass::arg, "the block length is ", length, ", but must not be negative");
  return length;
}

Shape contiguous(const Shape& item, std::int64_t count) { return repeated(item, count, item.bounds.extent()); }

Shape strided(const Constructor& given, std::int64_t stride_bytes) {
  const std::int64_t count = checked_count(given.integers[0]);
  return repeated(contiguous(given.types[0]->shape(), checked_block_length(given.integers[1])), count, stride_bytes);
}

/// The indexed family and structs. One length, or one type, stands for all blocks.
Shape blocks(Arguments lengths, Arguments displacements, std::int64_t unit_bytes,
             std::span<const Ref<Datatype>> types) {
  ShapeChain chain;
  for (std::size_t i = 0; i < displacements.size(); ++i) {
    const std::int64_t length = lengths[lengths.size() == 1 ? 0 : i];
    if (length < 0) fail(ErrorClass::arg, "the length of block ", i, " is ", length, ", but must not be negative");
    if (length == 0) continue;
    const Shape& item = types[types.size() == 1 ? 0 : i]->shape();
    chain.append(shifted(contiguous(item, length), checked_product(displacements[i], unit_bytes)));
  }
  return std::move(chain).finish();
}

Shape indexed(const Constructor& given, bool one_length, bool in_bytes) {
  const std::size_t count = array_length(given, 0);
  const std::size_t length_count = one_length ? 1 : count;
  expect_arguments(given, 1 + length_count + (in_bytes ? 0 : count), in_bytes ? count : 0, 1);
  const Arguments lengths = Arguments(given.integers).subspan(1, length_count);
  if (one_length) checked_block_length(lengths[0]);
  if (in_bytes) return blocks(lengths, given.addresses, 1, given.types);
  return blocks(lengths, Arguments(given.integers).last(count), given.types[0]->extent(), given.types);
}

Shape structure(const Constructor& given) {
  const std::size_t count = array_length(given, 0);
  expect_arguments(given, 1 + count, count, count);
  return padded(blocks(Arguments(given.integers).last(count), given.addresses, 1, given.types));
}

std::size_t dimension_count(const Constructor& given, std::size_t position) {
  if (position < given.integers.size()) {
    const std::int64_t count = given.integers[position];
    if (count < 1 || count > max_array_dimensions) {
      fail(ErrorClass::dims, "the array has ", count, " dimensions, but must have 1 to ", max_array_dimensions);
    }
  }
  return array_length(given, position);
}

/// Builds an array's type from its fastest dimension outwards. `select(item, d)` picks items along dimension d.
template <typename Select>
Shape array_of(Shape item, Arguments sizes, std::int64_t order, Select select) {
  if (order != order_c && order != order_fortran) {
    fail(ErrorClass::arg, "the order is ", order, ", but must be MPI_ORDER_C or MPI_ORDER_FORTRAN");
  }
  for (std::size_t step = 0; step < sizes.size(); ++step) {
    const std::size_t d = order == order_fortran ? step : sizes.size() - 1 - step;
    if (sizes[d] < 1) fail(ErrorClass::arg, "the size of dimension ", d, " is ", sizes[d], ", but must be positive");
    const std::int64_t extent = checked_product(sizes[d], item.bounds.extent());
    item = resized(select(item, d), 0, extent);
  }
  return item;
}

Shape slice(const Shape& item, std::int64_t start, std::int64_t length) {
  return shifted(contiguous(item, length), checked_product(start, item.bounds.extent()));
}

Shape subarray(const Constructor& given) {
  const std::size_t n = dimension_count(given, 0);
  expect_arguments(given, 3 * n + 2, 0, 1);
  const Arguments all = given.integers;
  const Arguments sizes = all.subspan(1, n);
  return array_of(given.types[0]->shape(), sizes, all.back(), [&](const Shape& item, std::size_t d) {
    const std::int64_t length = all[1 + n + d];
    const std::int64_t start = all[1 + 2 * n + d];
    if (length < 0 || start < 0 || start > sizes[d] - length) {
      fail(ErrorClass::arg, "in dimension ", d, " a subsize of ", length, " from start ", start,
           " doesn't fit the array's size of ", sizes[d]);
    }
    return slice(item, start, length);
  });
}

/// Every distribution is a cyclic one with blocks of this length.
std::int64_t dealt_length(std::int64_t distribution, std::int64_t argument, std::int64_t size, std::int64_t processes) {
  if (distribution == distribute_none) return size;
  if (distribution != distribute_block && distribution != distribute_cyclic) {
    fail(ErrorClass::arg, "a distribution is ", distribution, ", but must be MPI_DISTRIBUTE_BLOCK, _CYCLIC or _NONE");
  }
  const std::int64_t shortest = distribution == distribute_block ? (size - 1) / processes + 1 : 1;
  if (argument == default_darg) return shortest;
  if (argument < shortest) {
    fail(ErrorClass::arg, "a distribution argument is ", argument, ", but must be at least ", shortest, " for ", size,
         " elements on ", processes, " processes");
  }
  return argument;
}

/// One process's share when `size` items are dealt out in blocks of `length`. Only the last block can be short.
Shape dealt(const Shape& item, std::int64_t size, std::int64_t length, std::int64_t processes, std::int64_t place) {
  const std::int64_t full_blocks = size / length;
  const std::int64_t own_blocks = full_blocks / processes + (place < full_blocks % processes ? 1 : 0);
  ShapeChain chain;
  if (own_blocks > 0) {
    const std::int64_t period = own_blocks > 1 ? checked_product(length * processes, item.bounds.extent()) : 0;
    chain.append(repeated(slice(item, place * length, length), own_blocks, period));
  }
  if (place == full_blocks % processes) chain.append(slice(item, full_blocks * length, size % length));
  return std::move(chain).finish();
}

/// The process grid is in row-major order, whatever the order of the array.
std::vector<std::int64_t> place_in_grid(Arguments grid, std::int64_t size, std::int64_t rank) {
  if (rank < 0 || rank >= size) fail(ErrorClass::rank, "rank ", rank, " is not in a group of ", size, " processes");
  std::vector<std::int64_t> place(grid.size());
  std::int64_t processes = 1;
  for (std::size_t d = grid.size(); d-- > 0;) {
    if (grid[d] < 1) fail(ErrorClass::arg, "dimension ", d, " has ", grid[d], " processes, but needs at least one");
    place[d] = rank / processes % grid[d];
    if (__builtin_mul_overflow(processes, grid[d], &processes)) {
      fail(ErrorClass::arg, "the grid has far more processes than the group's ", size);
    }
  }
  if (processes != size) fail(ErrorClass::arg, "the grid has ", processes, " processes, but the group has ", size);
  return place;
}

Shape darray(const Constructor& given) {
  const std::size_t n = dimension_count(given, 2);
  expect_arguments(given, 4 * n + 4, 0, 1);
  const Arguments all = given.integers;
  const Arguments sizes = all.subspan(3, n);
  const Arguments grid = all.subspan(3 + 3 * n, n);
  const std::vector<std::int64_t> place = place_in_grid(grid, all[0], all[1]);
  return array_of(given.types[0]->shape(), sizes, all.back(), [&](const Shape& item, std::size_t d) {
    const std::int64_t length = dealt_length(all[3 + n + d], all[3 + 2 * n + d], sizes[d], grid[d]);
    return dealt(item, sizes[d], length, grid[d], place[d]);
  });
}

}  // namespace

Shape interpret(const Constructor& constructor) {
  const auto& [combiner, integers, addresses, types] = constructor;
  switch (combiner) {
    case Combiner::dup: expect_arguments(constructor, 0, 0, 1); return types[0]->shape();
    case Combiner::contiguous:
      expect_arguments(constructor, 1, 0, 1);
      return contiguous(types[0]->shape(), checked_count(integers[0]));
    case Combiner::vector:
      expect_arguments(constructor, 3, 0, 1);
      return strided(constructor, integers[0] > 1 ? checked_product(integers[2], types[0]->extent()) : 0);
    case Combiner::hvector: expect_arguments(constructor, 2, 1, 1); return strided(constructor, addresses[0]);
    case Combiner::indexed: return indexed(constructor, /*one_length=*/false, /*in_bytes=*/false);
    case Combiner::hindexed: return indexed(constructor, /*one_length=*/false, /*in_bytes=*/true);
    case Combiner::indexed_block: return indexed(constructor, /*one_length=*/true, /*in_bytes=*/false);
    case Combiner::hindexed_block: return indexed(constructor, /*one_length=*/true, /*in_bytes=*/true);
    case Combiner::structure: return structure(constructor);
    case Combiner::subarray: return subarray(constructor);
    case Combiner::darray: return darray(constructor);
    case Combiner::resized:
      expect_arguments(constructor, 0, 2, 1);
      return resized(types[0]->shape(), addresses[0], addresses[1]);
    case Combiner::f90_real:
    case Combiner::f90_complex:
    case Combiner::f90_integer:
      expect_arguments(constructor, combiner == Combiner::f90_integer ? 1 : 2, 0, 1);
      return types[0]->shape();
    case Combiner::named: break;
  }
  fail(ErrorClass::arg, "combiner ", combiner, " doesn't construct a datatype");
}

}  // namespace encore::mpi
