// external32, large constructors, Fortran kinds and attributes of datatypes.
#include <array>
#include <cstddef>

#include "tests/harness/mpi_test.hpp"

namespace encore::test {
namespace {

TEST(External32, NumbersAreBigEndianWithTheStandardsSizesAndComeBack) {
  struct Record {
    short small;
    long wide;
    double real;
    long double precise;
  };
  const std::array<MPI_Aint, 4> places{offsetof(Record, small), offsetof(Record, wide), offsetof(Record, real),
                                       offsetof(Record, precise)};
  const std::array<MPI_Datatype, 4> fields{MPI_SHORT, MPI_LONG, MPI_DOUBLE, MPI_LONG_DOUBLE};
  Type type;
  MPI_Type_create_struct(4, Ints(4, 1).data(), places.data(), fields.data(), type.out());
  MPI_Type_commit(type.out());
  const Record record{0x0102, -2, 1.0, -1.5L};
  MPI_Aint size = 0;
  MPI_Pack_external_size("external32", 1, type, &size);
  Bytes packed(size);
  MPI_Aint position = 0;
  MPI_Pack_external("external32", &record, 1, type, packed.data(), size, &position);
  Bytes expected{1, 2, 0xff, 0xff, 0xff, 0xfe, 0x3f, 0xf0, 0, 0, 0, 0, 0, 0, 0xbf, 0xff, 0x80};
  expected.resize(30);
  EXPECT_EQ(packed, expected);

  Record back{};
  MPI_Count large_position = 0;
  MPI_Unpack_external_c("external32", packed.data(), size, &large_position, &back, 1, type);
  EXPECT_EQ(std::tie(back.small, back.wide, back.real, back.precise),
            std::tie(record.small, record.wide, record.real, record.precise));
  const ReturnedErrors returned;
  EXPECT_EQ(class_of(MPI_Pack_external_size("native", 1, type, &size)), MPI_ERR_ARG);
}

TEST(LargeConstructors, TheirCountsComeBackAsLargeCountsOnly) {
  using Counts = std::vector<MPI_Count>;
  constexpr MPI_Count many = MPI_Count{5} << 30;
  Type type;
  MPI_Type_create_subarray_c(1, Counts{many}.data(), Counts{many - 1}.data(), Counts{1}.data(), MPI_ORDER_C, MPI_INT,
                             type.out());
  Counts lengths(4);
  int combiner = 0;
  MPI_Type_get_envelope_c(type, &lengths[0], &lengths[1], &lengths[2], &lengths[3], &combiner);
  EXPECT_EQ(lengths, Counts({2, 0, 3, 1}));
  Ints integers(2);
  Counts counts(3);
  MPI_Datatype old = MPI_DATATYPE_NULL;
  MPI_Type_get_contents_c(type, 2, 0, 3, 1, integers.data(), nullptr, counts.data(), &old);
  EXPECT_EQ(integers, Ints({1, MPI_ORDER_C}));
  EXPECT_EQ(counts, Counts({many, many - 1, 1}));
  MPI_Type_size_c(type, &counts[0]);
  MPI_Type_size(type, &integers[0]);
  EXPECT_EQ(counts[0], 4 * (many - 1));
  EXPECT_EQ(integers[0], MPI_UNDEFINED);
  const ReturnedErrors returned;
  EXPECT_EQ(class_of(MPI_Type_get_envelope(type, &combiner, &combiner, &combiner, &combiner)), MPI_ERR_TYPE);
}

TEST(FortranKinds, TheSameArgumentsGiveOneTypeThatCanBeReduced) {
  std::array<MPI_Datatype, 2> kinds{};
  for (MPI_Datatype& kind : kinds) MPI_Type_create_f90_real(10, MPI_UNDEFINED, &kind);
  EXPECT_EQ(kinds[0], kinds[1]);
  Ints envelope(4);
  MPI_Type_get_envelope(kinds[0], &envelope[0], &envelope[1], &envelope[2], &envelope[3]);
  EXPECT_EQ(envelope, Ints({2, 0, 0, MPI_COMBINER_F90_REAL}));
  double sum = 0.5;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, kinds[0], MPI_SUM, MPI_COMM_WORLD);
  EXPECT_EQ(sum, 0.5 * world_size());
  MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 8, &kinds[0]);
  MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &kinds[1]);
  EXPECT_EQ(kinds, (std::array{MPI_INTEGER8, MPI_DOUBLE_INT}));
}

TEST(Statuses, ACountOfElementsMayEndWithinAnItem) {
  Type type;
  MPI_Type_contiguous(2, MPI_SHORT_INT, type.out());
  MPI_Status status{};
  MPI_Count elements = 0;
  MPI_Status_set_elements_c(&status, type, 7);
  MPI_Get_elements_c(&status, type, &elements);
  EXPECT_EQ(elements, 7);
  EXPECT_EQ(count_of(status, MPI_BYTE), 3 * 6 + 2);
}

TEST(TypeAttributes, TheyAreCopiedByDupAndDeletedByFreeAndTheirKeysFitNoCommunicator) {
  const ReturnedErrors returned;
  int deletions = 0;
  int key = MPI_KEYVAL_INVALID;
  const auto count = [](MPI_Datatype, int, void* value, void*) { return ++*static_cast<int*>(value), MPI_SUCCESS; };
  MPI_Type_create_keyval(MPI_TYPE_DUP_FN, count, &key, nullptr);
  MPI_Type_set_attr(MPI_INT, key, &deletions);
  MPI_Datatype copy = MPI_DATATYPE_NULL;
  MPI_Type_dup(MPI_INT, &copy);
  void* value = nullptr;
  int found = 0;
  MPI_Type_get_attr(copy, key, &value, &found);
  EXPECT_EQ(value, &deletions);
  MPI_Type_free(&copy);
  MPI_Type_delete_attr(MPI_INT, key);
  EXPECT_EQ(deletions, 2);
  EXPECT_EQ(class_of(MPI_Attr_put(MPI_COMM_WORLD, key, nullptr)), MPI_ERR_KEYVAL);
  EXPECT_EQ(MPI_Type_free_keyval(&key), MPI_SUCCESS);
}

#ifdef MPI_UB
TEST(RemovedCalls, MarkersInAStructSetItsBounds) {
  Type type;
  MPI_Type_struct(3, Ints(3, 1).data(), std::array<MPI_Aint, 3>{-3, 0, 6}.data(),
                  std::array{MPI_LB, MPI_INT, MPI_UB}.data(), type.out());
  std::array<MPI_Aint, 3> bounds{};
  MPI_Type_lb(type, &bounds[0]);
  MPI_Type_ub(type, &bounds[1]);
  MPI_Type_extent(type, &bounds[2]);
  EXPECT_EQ(bounds, (std::array<MPI_Aint, 3>{-3, 6, 9}));
}
#endif

}  // namespace
}  // namespace encore::test
