// The cases that random types don't reach: predefined types, huge types, limits and bad arguments.
#include <gtest/gtest.h>

#include <limits>
#include <numeric>
#include <set>

#include "mpi/datatype/buffer.hpp"
#include "mpi/datatype/constructors.hpp"

namespace encore::mpi {
namespace {

using Ints = std::vector<int>;
using Numbers = std::vector<std::int64_t>;
constexpr std::int64_t largest = std::numeric_limits<std::int64_t>::max();

Datatype& integer() { return predefined(Basic::mpi_int); }

void expect_refused(Constructor constructor, ErrorClass error_class, const std::string& words) {
  try {
    make_datatype(std::move(constructor));
    ADD_FAILURE() << "accepted, though it should say: " << words;
  } catch (const Error& error) {
    EXPECT_EQ(error.error_class(), error_class) << error.what();
    EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
  }
}

Constructor of_ints(Combiner combiner, Numbers integers, Numbers addresses = {}) {
  return {combiner, std::move(integers), std::move(addresses), {Ref<Datatype>(&integer())}};
}

TEST(Predefined, AreCommittedAndKnowTheirNames) {
  std::set<std::string> names;
  for (std::size_t i = 0; i < basic_count; ++i) {
    const Datatype& type = predefined(static_cast<Basic>(i));
    EXPECT_TRUE(type.is_committed());
    EXPECT_EQ(type.basic(), static_cast<Basic>(i));
    EXPECT_EQ(type.constructor().combiner, Combiner::named);
    names.insert(type.name());
  }
  EXPECT_EQ(names.size(), basic_count);
  EXPECT_EQ(name_of(Basic::mpi_2int), "MPI_2INT");
}

TEST(Predefined, PairsDoNotCountTheirPadding) {
  const Datatype& pair = predefined(Basic::mpi_double_int);
  EXPECT_EQ(pair.size(), 12);
  EXPECT_EQ(pair.extent(), 16);
  EXPECT_FALSE(pair.is_dense());
  EXPECT_TRUE(predefined(Basic::mpi_float_int).is_dense());
}

TEST(Constructors, OnlyADuplicateInheritsBeingCommitted) {
  const Ref<Datatype> pair = make_contiguous(2, integer());
  EXPECT_FALSE(pair->is_committed());
  EXPECT_FALSE(make_dup(*pair)->is_committed());
  pair->commit();
  EXPECT_TRUE(make_dup(*pair)->is_committed());
  EXPECT_EQ(make_dup(integer())->basic(), std::nullopt);
}

TEST(Constructors, RefuseBadArgumentsAndSayWhich) {
  using enum Combiner;
  expect_refused(of_ints(contiguous, {-1}), ErrorClass::count, "count is -1");
  expect_refused(of_ints(vector, {2, -3, 4}), ErrorClass::arg, "block length is -3");
  expect_refused(of_ints(indexed, {2, 1, -5, 0, 1}), ErrorClass::arg, "block 1 is -5");
  expect_refused(of_ints(subarray, {1, 4, 3, 2, order_c}), ErrorClass::arg, "subsize of 3 from start 2");
  expect_refused(of_ints(subarray, {1, 4, 2, 2, 0}), ErrorClass::arg, "MPI_ORDER_C");
  expect_refused(of_ints(subarray, {33}), ErrorClass::dims, "1 to 32");
  expect_refused(of_ints(darray, {4, 4, 1, 9, distribute_block, 3, 4, order_c}), ErrorClass::rank, "rank 4");
  expect_refused(of_ints(darray, {4, 0, 1, 9, distribute_block, 3, 3, order_c}), ErrorClass::arg, "grid has 3");
  expect_refused(of_ints(darray, {4, 0, 1, 9, distribute_block, 2, 4, order_c}), ErrorClass::arg, "at least 3");
  expect_refused({dup, {}, {}, {Ref<Datatype>()}}, ErrorClass::type, "MPI_DATATYPE_NULL");
}

TEST(Constructors, RefuseArraysOfTheWrongLength) {
  using enum Combiner;
  expect_refused(of_ints(named, {}), ErrorClass::arg, "doesn't construct");
  expect_refused(of_ints(vector, {1, 2}), ErrorClass::arg, "needs 3 integers");
  expect_refused(of_ints(indexed, {}), ErrorClass::arg, "lacks its count");
  expect_refused(of_ints(indexed, {largest, 1}), ErrorClass::arg, "shorter arrays");
  expect_refused(of_ints(structure, {2, 1, 1}, {0, 4}), ErrorClass::arg, "2 datatypes");
}

TEST(Constructors, RefuseWhatOverflows) {
  using enum Combiner;
  expect_refused(of_ints(contiguous, {largest / 2}), ErrorClass::value_too_large, "2^63");
  expect_refused(of_ints(hvector, {3, 1}, {largest / 2}), ErrorClass::value_too_large, "2^63");
  expect_refused(of_ints(hindexed, {2, 1, 1}, {-largest, 8}), ErrorClass::value_too_large, "2^63");
  expect_refused(of_ints(resized, {}, {1, largest}), ErrorClass::value_too_large, "2^63");
  const Ref<Datatype> huge = make_contiguous(largest / 4, integer());
  EXPECT_THROW(static_cast<void>(Buffer{nullptr, 2, huge.get()}.bytes()), Error);
}

TEST(Constructors, AnyNumbersGiveATypeOrAnError) {
  const std::int64_t numbers[] = {0, 1, 1, 2, 3, -1, order_c, distribute_cyclic, largest, -largest - 1, largest / 3};
  std::uint64_t state = 1;
  const auto below = [&state](std::uint64_t bound) {
    return ((state = state * 6364136223846793005U + 1) >> 33) % bound;
  };
  int accepted = 0;
  for (int round = 0; round < 30000; ++round) {
    Constructor constructor = of_ints(static_cast<Combiner>(below(13)), Numbers(below(9)), Numbers(below(3)));
    for (std::int64_t& number : constructor.integers) number = numbers[below(std::size(numbers))];
    for (std::int64_t& number : constructor.addresses) number = numbers[below(std::size(numbers))];
    try {
      EXPECT_GE(make_datatype(constructor)->size(), 0);
      ++accepted;
    } catch (const Error& error) {
      EXPECT_NE(error.error_class(), ErrorClass::intern);
    }
  }
  EXPECT_GT(accepted, 100);
}

TEST(Constructors, NestingWorksUpToItsLimitAndNoFurther) {
  Ref<Datatype> type(&integer());
  for (long depth = 1; depth <= max_type_nesting; ++depth) {
    type = make_struct(Ints{1, 1}, std::vector<long>{0, 4 * depth * (depth + 1)}, std::vector{type, Ref(&integer())});
  }
  Ints memory(static_cast<std::size_t>(type->extent()) / sizeof(int));
  std::iota(memory.begin(), memory.end(), 0);
  Ints packed(max_type_nesting + 1);
  pack({reinterpret_cast<std::byte*>(memory.data()), 1, type.get()}, 0, std::as_writable_bytes(std::span(packed)));
  for (int i = 0; i <= max_type_nesting; ++i) ASSERT_EQ(packed[i], i * (i + 1));
  expect_refused({Combiner::dup, {}, {}, {type}}, ErrorClass::type, "at most 1024 deep");
}

TEST(Packing, SeeksIntoATypeOfAQuadrillionElements) {
  // With a stride of 0 the type is vast, yet lies in three ints.
  const Ref<Datatype> ends = make_vector(2, 1, 2, integer());
  const Ref<Datatype> vast = make_hvector(1'000'000'000'000'000, 1, 0, *ends);
  int memory[] = {10, 11, 12};
  Ints packed(3);
  pack({reinterpret_cast<std::byte*>(memory), 1, vast.get()}, vast->size() - 12,
       std::as_writable_bytes(std::span(packed)));
  EXPECT_EQ(packed, (Ints{12, 10, 12}));
}

TEST(Packing, AFaceOfAHugeArrayIsOneLoop) {
  const Ref<Datatype> face =
      make_subarray(Ints{100000, 100000, 100000}, Ints{100000, 100000, 1}, Ints{0, 0, 7}, order_c, integer());
  const Loop& layout = face->shape().layout;
  EXPECT_EQ(layout.count, 10'000'000'000);
  EXPECT_EQ(layout.stride, 400000);
  EXPECT_EQ(layout.item, nullptr);
}

TEST(Packing, AbsoluteAddressesWorkFromANullBase) {
  static int far = 5;
  int near = 6;
  const std::vector addresses{reinterpret_cast<long>(&far), reinterpret_cast<long>(&near)};
  const Ref<Datatype> both = make_hindexed_block(1, addresses, integer());
  const Ref<Datatype> one = make_hindexed_block(1, std::span(addresses).last(1), integer());
  Ints packed(2);
  copy({nullptr, 1, both.get()}, byte_buffer(packed.data(), 8));
  EXPECT_EQ(packed, (Ints{5, 6}));
  copy(byte_buffer(packed.data(), 4), {nullptr, 1, one.get()});
  EXPECT_EQ(near, 5);
}

TEST(Packing, CopiesLongStreamsBetweenRunsOfEveryLength) {
  Datatype& byte = predefined(Basic::mpi_byte);
  for (int length = 1; length <= 70; ++length) {
    const int runs = 20000 / length;
    std::vector<std::byte> from(runs * (length + 3));
    std::vector<std::byte> to(runs * (length + 1));
    std::vector<std::byte> expected = to;
    for (std::size_t i = 0; i < from.size(); ++i) from[i] = static_cast<std::byte>(1 + i % 251);
    for (int i = 0; i < runs; ++i) std::copy_n(&from[i * (length + 3)], length, &expected[i * (length + 1)]);
    copy({from.data(), 1, make_vector(runs, length, length + 3, byte).get()},
         {to.data(), 1, make_vector(runs, length, length + 1, byte).get()});
    ASSERT_TRUE(to == expected) << "runs of " << length;
  }
}

}  // namespace
}  // namespace encore::mpi
