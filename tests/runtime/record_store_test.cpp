#include "runtime/store/record_store.hpp"

#include <gtest/gtest.h>

#include <random>

#include "support/error.hpp"
#include "support/memory.hpp"

namespace encore::runtime {
namespace {

TEST(RecordStore, AlwaysRewindsToTheLastCommittedRecord) {
  const Descriptor file = create_memory_file("records", 0);
  std::array<std::string, 2> committed;
  std::mt19937 random(1);
  Epoch epoch{};
  for (int attempt = 0; attempt < 2000; ++attempt) {
    std::array<std::string, 2> attempted = committed;
    for (const int rank : {0, 1}) {
      if (random() % 2 == 0) continue;
      attempted[rank] = text(attempt, std::string(random() % 6000, 'x'), rank);
      RecordStore(file, rank).stage(epoch, attempted[rank]);
    }
    if (random() % 3 != 0) {
      epoch = successor(epoch);
      committed = attempted;
      continue;
    }
    for (const int rank : {0, 1}) ASSERT_EQ(RecordStore(file, rank).rewind(epoch), committed[rank]) << attempt;
  }
}

TEST(RecordStore, RefusesARecordPastTheLimitAndKeepsTheOldOne) {
  const Descriptor file = create_memory_file("records", 0);
  RecordStore store(file, 0);
  store.stage(Epoch{0}, "old");
  EXPECT_THROW(store.stage(Epoch{1}, std::string(RecordStore::max_record_bytes + 1, 'x')), Error);
  EXPECT_EQ(store.rewind(Epoch{1}), "old");
}

}  // namespace
}  // namespace encore::runtime
