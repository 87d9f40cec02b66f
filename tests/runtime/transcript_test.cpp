#include "runtime/agent/transcript.hpp"

#include <gtest/gtest.h>

#include <random>

#include "runtime/bootstrap/output_mark.hpp"

namespace encore::agent {
namespace {

/// A rank that prints at random, commits and is rolled back, beside what an undisturbed one would have printed.
class RandomPrinter {
 public:
  explicit RandomPrinter(unsigned seed) : random_(seed) { start_process(); }

  void take_a_step() {
    const auto choice = random_() % 10;
    if (choice < 5) {
      const std::string bytes = random_bytes();
      write(bytes);
      uncommitted_ += bytes;
    } else if (choice < 8) {
      write(runtime::output_mark(secret, successor(epoch_)));
      if (random_() % 4 != 0) commit();
    } else {
      transcript_.roll_back(epoch_, choice == 8);
      uncommitted_.clear();
      if (choice == 9) start_process();
    }
    if (random_() % 3 == 0) transcript_.observe(epoch_);
    pass_on(transcript_.passable(), random_() % 4);
    ASSERT_TRUE(committed_.starts_with(passed_));
    ASSERT_TRUE(epoch_ != Epoch{0} || passed_.empty());
  }

  void finish() {
    transcript_.end_process();
    pass_on(transcript_.spool().end(), SIZE_MAX);
    EXPECT_TRUE(passed_ == committed_ + uncommitted_);
  }

 private:
  static constexpr std::string_view secret = "0123";
  static constexpr std::string_view prologue = "a prologue\nthat ends within a line";

  void start_process() {
    write(prologue);
    write(runtime::output_mark(secret, Epoch{0}));
  }

  void commit() {
    epoch_ = successor(epoch_);
    committed_ += std::exchange(uncommitted_, {});
  }

  std::string random_bytes() {
    if (random_() % 12 == 0) return std::string(random_() % (3 * Spool::most_in_memory), 'x');
    constexpr std::array pieces = {"word", "\n", "\x1e",
                                   "\x1e"
                                   "012",
                                   "a\nb"};
    return pieces[random_() % pieces.size()];
  }

  /// The agent's reads end anywhere.
  void write(std::string_view bytes) {
    while (!bytes.empty()) {
      const std::size_t size = 1 + random_() % bytes.size();
      transcript_.add(bytes.substr(0, size));
      transcript_.spool().spill();
      bytes.remove_prefix(size);
    }
  }

  void pass_on(std::uint64_t limit, std::size_t pieces) {
    for (Spool& spool = transcript_.spool(); spool.begin() < limit && pieces > 0; --pieces) {
      const std::string piece = spool.front(limit);
      const std::size_t taken = 1 + random_() % piece.size();
      passed_ += piece.substr(0, taken);
      spool.drop_front(taken);
    }
  }

  std::mt19937 random_;
  Transcript transcript_{runtime::mark_prefix(secret), random_() % 2 == 0};
  Epoch epoch_{};
  std::string committed_{prologue};
  std::string uncommitted_;
  std::string passed_;
};

TEST(Transcript, PassesOnExactlyWhatAnUndisturbedRankPrints) {
  for (unsigned seed = 0; seed < 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    RandomPrinter printer(seed);
    for (int step = 0; step < 60; ++step) printer.take_a_step();
    printer.finish();
  }
}

}  // namespace
}  // namespace encore::agent
