#include <gtest/gtest.h>

#include <map>
#include <random>

#include "runtime/store/image.hpp"
#include "runtime/store/memory_level.hpp"
#include "runtime/store/rank_store.hpp"
#include "support/error.hpp"

namespace encore::store {
namespace {

using Bytes = std::vector<std::byte>;

Descriptor copy_of(const Descriptor& file) { return Descriptor(::dup(file.get())); }

std::unique_ptr<RankStore> start_process(const MemoryLevel& level) {
  const BufferFiles& files = level.buffers(0);
  return std::make_unique<RankStore>(Catalog(copy_of(level.catalog().file())), 0,
                                     BufferFiles{copy_of(files[0]), copy_of(files[1]), copy_of(files[2])});
}

Bytes image_in(const HeldEpoch& held) {
  Bytes bytes;
  held.read(0, [&](std::span<const std::byte> piece) { bytes.insert(bytes.end(), piece.begin(), piece.end()); });
  return bytes;
}

void commit(protocol::Board& board) {
  const protocol::Verdict before = board.commit().verdict();
  board.commit().vote({false, 0}, 1);
  board.commit().decide(before);
}

TEST(Store, TheCommittedAndTheHeldImageSurviveAnyOrderOfWritesDeathsAndFlushes) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    protocol::Board board;
    MemoryLevel level(board, 1);
    auto process = start_process(level);
    Bytes committed;
    Bytes pinned;
    std::unique_ptr<HeldEpoch> held;
    for (int step = 0; step < 100; ++step) {
      const Epoch epoch = board.commit().verdict().epoch();
      const unsigned move = random() % 8;
      if (move == 0) {
        held.reset();
        held = level.open(epoch);
        pinned = committed;
      } else if (move == 1) {
        commit(board);  // with nothing new
      } else {
        const Bytes image(random() % 10 == 0 ? 300'000 : random() % 5000, static_cast<std::byte>(step));
        std::ranges::copy(image, process->begin(epoch, image.size(), [] { FAIL() << "it waited"; }).begin());
        if (move != 2) process->stage(epoch);
        if (move <= 3) process = start_process(level);
        if (move <= 4) {
          process->rewind(epoch);
        } else {
          commit(board);
          committed = image;
        }
      }
      ASSERT_TRUE(std::ranges::equal(process->image(board.commit().verdict().epoch()), committed)) << seed;
      ASSERT_TRUE(!held || image_in(*held) == pinned) << seed;
    }
  }
}

TEST(Store, AnEpochThatHasBeenOvertakenCannotBeOpened) {
  protocol::Board board;
  MemoryLevel level(board, 1);
  commit(board);
  commit(board);
  EXPECT_EQ(level.open(Epoch{1}), nullptr);
  EXPECT_NE(level.open(Epoch{2}), nullptr);
}

Bytes image_of(std::vector<Part> parts) {
  Bytes image(lay_out(parts));
  write_index(parts, image);
  return image;
}

TEST(Image, ADamagedIndexIsRefusedOrStaysInsideTheImage) {
  const Bytes whole = image_of({{PartKind::handles, "", 10}, {PartKind::region, "u", 100}, {PartKind::file, "a/b", 0}});
  ASSERT_EQ(read_index(whole, whole.size()).at(2).name, "a/b");
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    Bytes image = whole;
    image[random() % index_bytes(whole)] = static_cast<std::byte>(random());
    try {
      for (const Part& part : read_index(image, image.size())) ASSERT_LE(part.offset + part.bytes, image.size());
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(Image, AFileNameCannotLeadOutOfItsFolder) {
  for (const char* name : {"../up", "/root", "a/../../up", ""}) {
    const Bytes image = image_of({{PartKind::file, name, 1}});
    EXPECT_THROW(read_index(image, image.size()), Error) << name;
  }
}

}  // namespace
}  // namespace encore::store
