#include "tests/harness/mpi_test.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <numeric>

namespace encore::test {
namespace {

/// Long arrays repeat a stretch whose length is prime, so data that lands in the wrong place still differs. Copying
/// that stretch keeps the tests quick under sanitizers.
constexpr int period = 4099;

template <typename T>
std::vector<T> repeated(const std::vector<T>& stretch, int count) {
  std::vector<T> values;
  values.reserve(count);
  for (int at = 0; at < count; at += period)
    values.insert(values.end(), stretch.begin(), stretch.begin() + std::min(period, count - at));
  return values;
}

template <typename T>
std::vector<T> noise(int count, int seed, int range) {
  std::vector<T> stretch(std::min(count, period));
  std::uint64_t state = (static_cast<std::uint64_t>(seed) + 1) * 0x9e3779b97f4a7c15U;
  for (T& value : stretch) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    value = static_cast<T>(static_cast<int>(state >> 33) % (2 * range + 1) - range);
  }
  return repeated(stretch, count);
}

template <typename T>
testing::AssertionResult compare(const std::vector<T>& actual, const std::vector<T>& expected) {
  if (actual == expected) return testing::AssertionSuccess();
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " elements, not " << expected.size();
  }
  const auto [is, should] = std::mismatch(actual.begin(), actual.end(), expected.begin());
  return testing::AssertionFailure() << "element " << is - actual.begin() << " of " << actual.size() << " is " << +*is
                                     << ", not " << +*should;
}

void set_predefined_handlers(MPI_Errhandler handler) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
}

}  // namespace

int rank_in(MPI_Comm comm) {
  int rank = -1;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

int size_of(MPI_Comm comm) {
  int size = -1;
  MPI_Comm_size(comm, &size);
  return size;
}

int world_rank() { return rank_in(MPI_COMM_WORLD); }
int world_size() { return size_of(MPI_COMM_WORLD); }
int next_rank() { return (world_rank() + 1) % world_size(); }
int previous_rank() { return (world_rank() + world_size() - 1) % world_size(); }

Ints ints(int count, int seed) { return noise<int>(count, seed, 1000); }
Bytes bytes(int count, int seed) { return noise<unsigned char>(count, seed, 127); }

Ints iota(int count, int first) {
  Ints values(static_cast<std::size_t>(count));
  std::iota(values.begin(), values.end(), first);
  return values;
}

Ints joined(const std::vector<Ints>& parts) {
  Ints all;
  for (const Ints& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Ints spread(const Ints& values, int stride) {
  if (stride == 1) return values;
  Ints wide(values.size() * stride, gap);
  for (std::size_t i = 0; i < values.size(); ++i) wide[i * stride] = values[i];
  return wide;
}

Ints fold_of_ints(int count, int seed, int ranks, int (*combine)(int, int)) {
  Ints total = ints(std::min(count, period), seed);
  for (int rank = 1; rank < ranks; ++rank) {
    const Ints part = ints(std::min(count, period), seed + rank);
    std::transform(total.begin(), total.end(), part.begin(), total.begin(), combine);
  }
  return repeated(total, count);
}

Ints sum_of_ints(int count, int seed, int ranks) {
  return fold_of_ints(count, seed, ranks, [](int a, int b) { return a + b; });
}

testing::AssertionResult same(const Ints& actual, const Ints& expected) { return compare(actual, expected); }
testing::AssertionResult same(const Bytes& actual, const Bytes& expected) { return compare(actual, expected); }

int count_of(const MPI_Status& status, MPI_Datatype type) {
  int count = -1;
  MPI_Get_count(&status, type, &count);
  return count;
}

int class_of(int error_code) {
  int error_class = -1;
  MPI_Error_class(error_code, &error_class);
  return error_class;
}

std::string text_of(int error_code) {
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(error_code, text, &length);
  EXPECT_EQ(std::strlen(text), static_cast<std::size_t>(length));
  return text;
}

Ints group_members(MPI_Group group) {
  int size = 0;
  MPI_Group_size(group, &size);
  Group world;
  MPI_Comm_group(MPI_COMM_WORLD, world.out());
  Ints members(static_cast<std::size_t>(size));
  MPI_Group_translate_ranks(group, size, iota(size).data(), world, members.data());
  return members;
}

Ints comm_members(MPI_Comm comm) {
  Group group;
  MPI_Comm_group(comm, group.out());
  return group_members(group);
}

Comm duplicate(MPI_Comm comm) {
  Comm copy;
  MPI_Comm_dup(comm, copy.out());
  return copy;
}

Comm split_world(int color, int key) {
  Comm part;
  MPI_Comm_split(MPI_COMM_WORLD, color, key, part.out());
  return part;
}

Group group_of_ranks(const Ints& world_ranks) {
  Group world;
  MPI_Comm_group(MPI_COMM_WORLD, world.out());
  Group group;
  MPI_Group_incl(world, static_cast<int>(world_ranks.size()), world_ranks.data(), group.out());
  return group;
}

Type spread_int(int stride) {
  Type type;
  MPI_Type_create_resized(MPI_INT, 0, stride * static_cast<MPI_Aint>(sizeof(int)), type.out());
  MPI_Type_commit(type.out());
  return type;
}

ReturnedErrors::ReturnedErrors() { set_predefined_handlers(MPI_ERRORS_RETURN); }
ReturnedErrors::~ReturnedErrors() { set_predefined_handlers(MPI_ERRORS_ARE_FATAL); }

}  // namespace encore::test
