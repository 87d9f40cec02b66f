// Datatypes as a program sees them. Each is judged by which ints it picks out of 0, 1, 2, ...
#include <cstddef>

#include "tests/harness/mpi_test.hpp"

namespace encore::test {
namespace {

using Addresses = std::vector<MPI_Aint>;

struct Contents {
  int combiner;
  Ints integers;
  Addresses addresses;
};

void expect_contents(MPI_Datatype type, const Contents& expected) {
  Ints envelope(4);
  MPI_Type_get_envelope(type, &envelope[0], &envelope[1], &envelope[2], &envelope[3]);
  Contents actual{envelope[3], Ints(envelope[0]), Addresses(envelope[1])};
  std::vector<MPI_Datatype> types(envelope[2]);
  MPI_Type_get_contents(type, envelope[0], envelope[1], envelope[2], actual.integers.data(), actual.addresses.data(),
                        types.data());
  EXPECT_EQ(actual.combiner, expected.combiner);
  EXPECT_EQ(actual.integers, expected.integers);
  EXPECT_EQ(actual.addresses, expected.addresses);
  EXPECT_EQ(types.at(0), MPI_INT);
}

Ints picked_by(Type& type, int count) {
  MPI_Type_commit(type.out());
  Ints received(100);
  MPI_Status status;
  MPI_Sendrecv(&iota(400, -100)[100], count, type, next_rank(), 0, received.data(), 100, MPI_INT, previous_rank(), 0,
               MPI_COMM_WORLD, &status);
  received.resize(count_of(status, MPI_INT));
  return received;
}

/// Checks two items, so that the extent shows too.
template <typename Constructor, typename... Arguments>
void expect_type(const Ints& picked, const Contents& contents, Constructor construct, Arguments... arguments) {
  Type type;
  construct(arguments..., type.out());
  expect_contents(type, contents);
  EXPECT_EQ(picked_by(type, 2), picked);
}

TEST(Datatypes, RegularConstructors) {
  expect_type({0, 1}, {MPI_COMBINER_DUP, {}, {}}, MPI_Type_dup, MPI_INT);
  expect_type({0, 1, 2, 3}, {MPI_COMBINER_CONTIGUOUS, {2}, {}}, MPI_Type_contiguous, 2, MPI_INT);
  expect_type({0, 1, -3, -2, 5, 6, 2, 3}, {MPI_COMBINER_VECTOR, {2, 2, -3}, {}}, MPI_Type_vector, 2, 2, -3, MPI_INT);
  expect_type({0, 3, 4, 7}, {MPI_COMBINER_HVECTOR, {2, 1}, {12}}, MPI_Type_create_hvector, 2, 1, 12, MPI_INT);
  expect_type({0, 5}, {MPI_COMBINER_RESIZED, {}, {-4, 20}}, MPI_Type_create_resized, MPI_INT, -4, 20);
}

TEST(Datatypes, IrregularConstructors) {
  const int lengths[] = {2, 1};
  const int places[] = {4, 1};
  const MPI_Aint offsets[] = {16, 4};
  MPI_Datatype types[] = {MPI_INT, MPI_INT};
  const Ints uneven{4, 5, 1, 9, 10, 6};
  const Ints even{4, 1, 8, 5};
  expect_type(uneven, {MPI_COMBINER_INDEXED, {2, 2, 1, 4, 1}, {}}, MPI_Type_indexed, 2, lengths, places, MPI_INT);
  expect_type(uneven, {MPI_COMBINER_HINDEXED, {2, 2, 1}, {16, 4}}, MPI_Type_create_hindexed, 2, lengths, offsets,
              MPI_INT);
  expect_type(uneven, {MPI_COMBINER_STRUCT, {2, 2, 1}, {16, 4}}, MPI_Type_create_struct, 2, lengths, offsets, types);
  expect_type(even, {MPI_COMBINER_INDEXED_BLOCK, {2, 1, 4, 1}, {}}, MPI_Type_create_indexed_block, 2, 1, places,
              MPI_INT);
  expect_type(even, {MPI_COMBINER_HINDEXED_BLOCK, {2, 1}, {16, 4}}, MPI_Type_create_hindexed_block, 2, 1, offsets,
              MPI_INT);
  expect_type({}, {MPI_COMBINER_INDEXED, {0}, {}}, MPI_Type_indexed, 0, nullptr, nullptr, MPI_INT);
}

TEST(Datatypes, SubarraysInBothOrders) {
  const int sizes[] = {3, 4};
  const int lengths[] = {2, 1};
  const int starts[] = {1, 2};
  for (const int order : Ints{MPI_ORDER_C, MPI_ORDER_FORTRAN}) {
    expect_type(order == MPI_ORDER_C ? Ints{6, 10, 18, 22} : Ints{7, 8, 19, 20},
                {MPI_COMBINER_SUBARRAY, {2, 3, 4, 2, 1, 1, 2, order}, {}}, MPI_Type_create_subarray, 2, sizes, lengths,
                starts, order, MPI_INT);
  }
}

TEST(Datatypes, DistributedArrays) {
  const Ints sizes{1, 3, 7};
  const Ints kinds{MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
  const Ints arguments{MPI_DISTRIBUTE_DFLT_DARG, MPI_DISTRIBUTE_DFLT_DARG, 2};
  const Ints grid{1, 2, 2};
  expect_type({16, 17, 20, 37, 38, 41},
              {MPI_COMBINER_DARRAY, joined({{4, 3, 3}, sizes, kinds, arguments, grid, {MPI_ORDER_C}}), {}},
              MPI_Type_create_darray, 4, 3, 3, sizes.data(), kinds.data(), arguments.data(), grid.data(), MPI_ORDER_C,
              MPI_INT);
}

TEST(Datatypes, ANestedTypeOutlivesItsPartsAndGivesThemBack) {
  Type outer;
  MPI_Type_vector(2, 2, 3, spread_int(5), outer.out());
  EXPECT_EQ(picked_by(outer, 1), (Ints{0, 5, 15, 20}));
  for (int round = 0; round < 2; ++round) {
    Type inner;
    MPI_Type_get_contents(outer, 3, 0, 1, Ints(3).data(), nullptr, inner.out());
    EXPECT_EQ(picked_by(inner, 2), (Ints{0, 5}));
  }
}

TEST(Datatypes, TrueBoundsIgnoreResizing) {
  Type pair;
  MPI_Type_create_hindexed_block(2, 1, Addresses{8, 24}.data(), MPI_DOUBLE, pair.out());
  Type resized;
  MPI_Type_create_resized(pair, -16, 100, resized.out());
  Addresses bounds(4);
  MPI_Type_get_extent(resized, &bounds[0], &bounds[1]);
  MPI_Type_get_true_extent(resized, &bounds[2], &bounds[3]);
  EXPECT_EQ(bounds, (Addresses{-16, 100, 8, 24}));
}

TEST(Datatypes, ASizeBeyondAnIntIsUndefinedUnlessAskedAsACount) {
  Type huge;
  MPI_Type_contiguous(1 << 30, MPI_DOUBLE, huge.out());
  int size = 0;
  MPI_Type_size(huge, &size);
  EXPECT_EQ(size, MPI_UNDEFINED);
  MPI_Count wide = 0;
  MPI_Type_size_x(huge, &wide);
  EXPECT_EQ(wide, 8LL << 30);
}

TEST(Datatypes, AStructIsPaddedLikeTheCompilersAndCountsItsElements) {
  struct Particle {
    double mass;
    char kind;
  };
  Type type;
  MPI_Datatype members[] = {MPI_DOUBLE, MPI_CHAR};
  MPI_Type_create_struct(2, Ints{1, 1}.data(), Addresses{0, offsetof(Particle, kind)}.data(), members, type.out());
  MPI_Type_commit(type.out());
  Particle particles[] = {{1.0 * world_rank(), 'a'}, {2.5, static_cast<char>(world_rank())}};
  MPI_Sendrecv_replace(particles, 2, type, next_rank(), 0, previous_rank(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  EXPECT_EQ(particles[0].mass, previous_rank());
  EXPECT_EQ(particles[1].kind, previous_rank());

  MPI_Status status;
  MPI_Sendrecv(&particles[1].mass, 1, MPI_DOUBLE, 0, 0, particles, 1, type, 0, 0, MPI_COMM_SELF, &status);
  int elements = 0;
  MPI_Get_elements(&status, type, &elements);
  EXPECT_EQ(elements, 1);
  EXPECT_EQ(count_of(status, type), MPI_UNDEFINED);
}

TEST(Datatypes, AbsoluteAddressesWorkFromBottom) {
  int on_stack = world_rank();
  Ints on_heap{-world_rank()};
  Addresses addresses(2);
  MPI_Get_address(&on_stack, &addresses[0]);
  MPI_Get_address(on_heap.data(), &addresses[1]);
  Type both;
  MPI_Type_create_hindexed_block(2, 1, addresses.data(), MPI_INT, both.out());
  MPI_Type_commit(both.out());
  MPI_Sendrecv_replace(MPI_BOTTOM, 1, both, next_rank(), 0, previous_rank(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  EXPECT_EQ(on_stack, previous_rank());
  MPI_Bcast(MPI_BOTTOM, 1, both, 0, MPI_COMM_WORLD);
  EXPECT_EQ(on_heap[0], 1 - world_size());
}

TEST(Datatypes, AddressesInAllocatedMemoryAddAndSubtract) {
  double* memory = nullptr;
  MPI_Alloc_mem(3 * sizeof(double), MPI_INFO_NULL, &memory);
  Addresses addresses(2);
  MPI_Get_address(&memory[0], &addresses[0]);
  MPI_Get_address(&memory[2], &addresses[1]);
  EXPECT_EQ(MPI_Aint_diff(addresses[0], addresses[1]), -16);
  EXPECT_EQ(MPI_Aint_add(addresses[0], 16), addresses[1]);
  MPI_Free_mem(memory);
}

TEST(Pack, PiecesTravelAsOneMessage) {
  int room = 0;
  MPI_Pack_size(5, MPI_INT, MPI_COMM_WORLD, &room);
  Bytes packed(room);
  int position = 0;
  MPI_Pack(iota(6, world_rank()).data(), 3, spread_int(2), packed.data(), room, &position, MPI_COMM_WORLD);
  MPI_Pack(Ints{8, 9}.data(), 2, MPI_INT, packed.data(), room, &position, MPI_COMM_WORLD);
  MPI_Sendrecv_replace(packed.data(), position, MPI_PACKED, next_rank(), 0, previous_rank(), 0, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE);
  Ints values(9, gap);
  int read = 0;
  MPI_Unpack(packed.data(), position, &read, values.data(), 1, MPI_INT, MPI_COMM_WORLD);
  MPI_Unpack(packed.data(), position, &read, &values[1], 4, spread_int(2), MPI_COMM_WORLD);
  EXPECT_EQ(read, position);
  EXPECT_EQ(values, joined({{previous_rank()}, spread({previous_rank() + 2, previous_rank() + 4, 8, 9}, 2)}));
}

TEST(Pack, NeverRunsPastTheBuffer) {
  const ReturnedErrors returned;
  Bytes packed(16);
  int position = 4;
  EXPECT_NE(MPI_Pack(Ints{1, 2}.data(), 2, MPI_INT, packed.data(), 8, &position, MPI_COMM_WORLD), MPI_SUCCESS);
  EXPECT_NE(MPI_Unpack(packed.data(), 8, &position, Ints(2).data(), 2, MPI_INT, MPI_COMM_WORLD), MPI_SUCCESS);
  EXPECT_EQ(position, 4);
  EXPECT_EQ(packed, Bytes(16));
}

}  // namespace
}  // namespace encore::test
