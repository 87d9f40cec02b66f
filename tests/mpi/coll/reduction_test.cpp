// Reductions: their values, their order, and their exact bits.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <functional>
#include <numeric>

#include "tests/harness/mpi_test.hpp"
#include "tests/mpi/coll/counts.hpp"

namespace encore::test {
namespace {

/// An int stands for the map x -> a x + b on 16-bit numbers. Composing such maps is associative but doesn't commute.
int compose(int left, int right) {
  const auto first = static_cast<std::uint32_t>(left);
  const auto second = static_cast<std::uint32_t>(right);
  const std::uint32_t factor = second >> 16 | 1;
  return static_cast<int>((first >> 16 | 1) * factor << 16 | ((first * factor + second) & 0xffff));
}

void compose_arrays(void* in, void* in_out, int* count, MPI_Datatype* type) {
  MPI_Aint lb = 0;
  MPI_Aint extent = 0;
  MPI_Type_get_extent(*type, &lb, &extent);
  int* right = static_cast<int*>(in_out);
  for (MPI_Aint i = 0; i < *count * extent / 4; i += extent / 4) right[i] = compose(static_cast<int*>(in)[i], right[i]);
}

Op composition() {
  Op op;
  MPI_Op_create(compose_arrays, 0, op.out());
  return op;
}

struct Trial {
  MPI_Comm comm;
  int rank;
  int size;
  int root;
  int count;
  bool in_place;
  MPI_Op op;
  int stride;
  MPI_Datatype type;

  [[nodiscard]] Ints operand(int length) const { return spread(ints(length, rank), stride); }

  /// The operands of the first `ranks` ranks, combined in rank order.
  [[nodiscard]] Ints result(int length, int ranks) const {
    return op == MPI_SUM ? sum_of_ints(length, 0, ranks) : spread(fold_of_ints(length, 0, ranks, compose), stride);
  }
};

struct Buffers {
  Buffers(const Trial& c, int length, bool in_place)
      : operand(c.operand(length)),
        sent(in_place ? MPI_IN_PLACE : operand.data()),
        result(in_place ? operand : Ints(operand.size(), gap)) {}

  Ints operand;
  const void* sent;
  Ints result;
};

void for_each_trial(const std::function<void(const Trial&)>& check) {
  const Comm reversed = split_world(0, -world_rank());
  const Op ordered = composition();
  const Type wide = spread_int(2);
  int number = 0;
  const int large = 100001 / world_size();
  for (const int count : counts_to_try({0, 1, 3, 14, 65, 1025, 9000, large, 1200001 / world_size()}, 400000)) {
    for (const bool in_place : {false, true}) {
      for (int kind = 0; kind < (count > large && !tries_thresholds() ? 1 : 3); ++kind) {
        MPI_Comm comm = ++number % 4 == 0 ? reversed : MPI_COMM_WORLD;
        const int root = number % world_size();
        SCOPED_TRACE(testing::Message() << "count " << count << ", in place " << in_place << ", kind " << kind
                                        << ", root " << root);
        check({comm, rank_in(comm), world_size(), root, count, in_place, kind == 0 ? MPI_SUM : ordered,
               kind == 2 ? 2 : 1, kind == 2 ? wide : MPI_INT});
      }
    }
  }
}

class Reduction : public BothForms {
 protected:
  /// Reduces `operand(rank, i)` over all ranks and compares with a plain fold.
  template <typename T, typename Operand, typename Fold>
  static void expect_fold(MPI_Datatype type, MPI_Op op, Operand operand, Fold fold) {
    constexpr int count = 70;
    T own[count];
    T result[count];
    for (int i = 0; i < count; ++i) own[i] = static_cast<T>(operand(world_rank(), i));
    call(MPI_Allreduce, MPI_Iallreduce, +own, +result, count, type, op, MPI_COMM_WORLD);
    for (int i = 0; i < count; ++i) {
      auto expected = static_cast<T>(operand(0, i));
      for (int r = 1; r < world_size(); ++r) expected = static_cast<T>(fold(expected, static_cast<T>(operand(r, i))));
      ASSERT_TRUE(result[i] == expected) << "element " << i << " of a type of " << sizeof(T) << " bytes";
    }
  }

  static int small(int rank, int i) { return (i * 7 + rank * (i / 4)) % 4 - 1; }

  template <typename T>
  static void expect_arithmetic(std::initializer_list<MPI_Datatype> types) {
    for (MPI_Datatype type : types) {
      expect_fold<T>(type, MPI_SUM, small, std::plus());
      expect_fold<T>(
          type, MPI_PROD, [](int rank, int i) { return 1 + (rank + i) % 2; }, std::multiplies());
      expect_fold<T>(type, MPI_MAX, small, [](T a, T b) { return std::max(a, b); });
      expect_fold<T>(type, MPI_MIN, small, [](T a, T b) { return std::min(a, b); });
    }
  }

  template <typename Value, typename Index>
  static void expect_locations(MPI_Datatype type) {
    using Pair = std::pair<Value, Index>;
    const auto operand = [](int rank, int i) { return Pair(small(rank, i), 50 - rank); };
    expect_fold<Pair>(type, MPI_MINLOC, operand, [](Pair a, Pair b) { return std::min(a, b); });
    expect_fold<Pair>(type, MPI_MAXLOC, operand, [](Pair a, Pair b) { return a.first > b.first ? a : b; });
  }
};
INSTANTIATE_TEST_SUITE_P(, Reduction, both_forms(), form_name);

TEST_P(Reduction, Reduce) {
  for_each_trial([](const Trial& c) {
    const bool is_root = c.rank == c.root;
    Buffers b(c, c.count, c.in_place && is_root);
    call(MPI_Reduce, MPI_Ireduce, b.sent, is_root ? b.result.data() : nullptr, c.count, c.type, c.op, c.root, c.comm);
    EXPECT_TRUE(!is_root ? same(b.operand, c.operand(c.count)) : same(b.result, c.result(c.count, c.size)));
  });
}

TEST_P(Reduction, Allreduce) {
  for_each_trial([](const Trial& c) {
    Buffers b(c, c.count, c.in_place);
    call(MPI_Allreduce, MPI_Iallreduce, b.sent, b.result.data(), c.count, c.type, c.op, c.comm);
    EXPECT_TRUE(same(b.result, c.result(c.count, c.size)));
    EXPECT_TRUE(same(b.operand, c.operand(c.count)));
  });
}

TEST_P(Reduction, Scan) {
  for_each_trial([](const Trial& c) {
    Buffers b(c, c.count, c.in_place);
    call(MPI_Scan, MPI_Iscan, b.sent, b.result.data(), c.count, c.type, c.op, c.comm);
    EXPECT_TRUE(same(b.result, c.result(c.count, c.rank + 1)));
  });
}

TEST_P(Reduction, Exscan) {
  for_each_trial([](const Trial& c) {
    Buffers b(c, c.count, c.in_place);
    const Ints before = b.result;
    call(MPI_Exscan, MPI_Iexscan, b.sent, b.result.data(), c.count, c.type, c.op, c.comm);
    EXPECT_TRUE(same(b.result, c.rank == 0 ? before : c.result(c.count, c.rank)));
  });
}

TEST_P(Reduction, ReduceScatterEvenAndUneven) {
  for_each_trial([](const Trial& c) {
    for (const bool uneven : {false, true}) {
      const int share = (c.count + c.size - 1) / c.size;
      Ints counts(c.size, share);
      for (int r = 0; uneven && r < c.size; ++r) counts[r] = share * ((r + 2) % 3);
      const int total = std::accumulate(counts.begin(), counts.end(), 0);
      const int own = counts[c.rank] * c.stride;
      Buffers b(c, total, c.in_place);
      if (!c.in_place) b.result.resize(own);
      if (uneven) {
        call(MPI_Reduce_scatter, MPI_Ireduce_scatter, b.sent, b.result.data(), counts.data(), c.type, c.op, c.comm);
      } else {
        call(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, b.sent, b.result.data(), share, c.type, c.op, c.comm);
      }
      const Ints all = c.result(total, c.size);
      const auto first = all.begin() + std::accumulate(counts.begin(), counts.begin() + c.rank, 0) * c.stride;
      b.result.resize(own);
      EXPECT_TRUE(same(b.result, Ints(first, first + own))) << "uneven " << uneven;
    }
  });
}

TEST_P(Reduction, ArithmeticOnEveryKindOfNumber) {
  expect_arithmetic<std::int8_t>({MPI_SIGNED_CHAR, MPI_INT8_T, MPI_INTEGER1});
  expect_arithmetic<std::uint8_t>({MPI_UNSIGNED_CHAR, MPI_UINT8_T});
  expect_arithmetic<short>({MPI_SHORT, MPI_INT16_T, MPI_INTEGER2});
  expect_arithmetic<unsigned short>({MPI_UNSIGNED_SHORT, MPI_UINT16_T});
  expect_arithmetic<int>({MPI_INT, MPI_INT32_T, MPI_INTEGER, MPI_INTEGER4});
  expect_arithmetic<unsigned>({MPI_UNSIGNED, MPI_UINT32_T});
  expect_arithmetic<long>({MPI_LONG, MPI_LONG_LONG, MPI_INT64_T, MPI_INTEGER8, MPI_AINT, MPI_OFFSET, MPI_COUNT});
  expect_arithmetic<unsigned long>({MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG, MPI_UINT64_T});
  expect_arithmetic<float>({MPI_FLOAT, MPI_REAL, MPI_REAL4});
  expect_arithmetic<double>({MPI_DOUBLE, MPI_DOUBLE_PRECISION, MPI_REAL8});
  expect_arithmetic<long double>({MPI_LONG_DOUBLE});
  const auto number = [](int rank, int i) { return std::complex<double>(small(rank, i), i % 3); };
  for (MPI_Datatype type : {MPI_C_DOUBLE_COMPLEX, MPI_CXX_DOUBLE_COMPLEX, MPI_DOUBLE_COMPLEX}) {
    expect_fold<std::complex<double>>(type, MPI_PROD, number, std::multiplies());
  }
  expect_fold<std::complex<float>>(MPI_C_FLOAT_COMPLEX, MPI_SUM, number, std::plus());
}

TEST_P(Reduction, LogicalAndBitwiseOperations) {
  const auto bits = [](int rank, int i) { return (i + 3) * (rank + 5); };
  expect_fold<int>(MPI_INT, MPI_LAND, small, std::logical_and());
  expect_fold<bool>(MPI_C_BOOL, MPI_LOR, small, std::logical_or());
  expect_fold<bool>(MPI_CXX_BOOL, MPI_LXOR, small, std::not_equal_to());
  expect_fold<long>(MPI_LONG, MPI_BAND, bits, std::bit_and());
  expect_fold<unsigned char>(MPI_BYTE, MPI_BOR, bits, std::bit_or());
  expect_fold<short>(MPI_SHORT, MPI_BXOR, bits, std::bit_xor());
}

TEST_P(Reduction, MinlocAndMaxlocOnEveryPair) {
  expect_locations<short, int>(MPI_SHORT_INT);
  expect_locations<int, int>(MPI_2INT);
  expect_locations<long, int>(MPI_LONG_INT);
  expect_locations<float, int>(MPI_FLOAT_INT);
  expect_locations<double, int>(MPI_DOUBLE_INT);
  expect_locations<long double, int>(MPI_LONG_DOUBLE_INT);
  expect_locations<double, double>(MPI_2DOUBLE_PRECISION);
}

TEST_P(Reduction, OneItemMayBeLongAndLieBeforeItsAddress) {
  static constexpr int length = 50000;
  Type before;
  MPI_Type_create_indexed_block(1, length, Ints{-length}.data(), MPI_INT, before.out());
  MPI_Type_commit(before.out());
  Op add;
  MPI_Op_create(
      [](void* in, void* in_out, int* count, MPI_Datatype* /*type*/) {
        for (int i = -length; i < (*count - 1) * length; ++i) static_cast<int*>(in_out)[i] += static_cast<int*>(in)[i];
      },
      1, add.out());
  Ints result(2 * length);
  call(MPI_Allreduce, MPI_Iallreduce, &ints(2 * length, world_rank())[length], &result[length], 2, before, add,
       MPI_COMM_WORLD);
  EXPECT_TRUE(same(result, sum_of_ints(2 * length, 0, world_size())));
}

TEST(ReduceLocal, PutsItsInputOnTheLeft) {
  const Op ordered = composition();
  int commutes = 1;
  MPI_Op_commutative(ordered, &commutes);
  EXPECT_FALSE(commutes);
  MPI_Op_commutative(MPI_SUM, &commutes);
  EXPECT_TRUE(commutes);
  Ints values{-70000, 5};
  MPI_Reduce_local(Ints{900000}.data(), &values[0], 1, MPI_INT, ordered);
  MPI_Reduce_local(Ints{2}.data(), &values[1], 1, MPI_INT, MPI_PROD);
  EXPECT_EQ(values, (Ints{compose(900000, -70000), 10}));
}

TEST(FloatingPointSums, HaveTheSameBitsInEveryCallAndAtEverySize) {
  constexpr int longest = 100000;
  std::vector<double> own;
  for (const int n : ints(longest, world_rank())) own.push_back(std::ldexp(n / 7.0, n % 20));
  std::vector<double> reference(longest);
  MPI_Allreduce(own.data(), reference.data(), longest, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Bcast(reference.data(), longest, MPI_DOUBLE, 0, MPI_COMM_WORLD);

  for (int count = 1; count <= longest; count += count / 2 + 1) {
    std::vector<double> results[3] = {std::vector<double>(count), std::vector<double>(count),
                                      std::vector<double>(count)};
    const int root = count % world_size();
    MPI_Request request;
    MPI_Allreduce(own.data(), results[0].data(), count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Iallreduce(own.data(), results[1].data(), count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Reduce(own.data(), results[2].data(), count, MPI_DOUBLE, MPI_SUM, root, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    for (int i = 0; i < (world_rank() == root ? 3 : 2); ++i) {
      EXPECT_EQ(std::memcmp(results[i].data(), reference.data(), count * sizeof(double)), 0)
          << "call " << i << ", count " << count;
    }
  }
}

}  // namespace
}  // namespace encore::test
