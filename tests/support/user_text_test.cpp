// Times as users write them, and their text as it is shown.
#include <gtest/gtest.h>

#include "support/duration.hpp"
#include "support/error.hpp"
#include "support/printable.hpp"

namespace encore {
namespace {

using namespace std::chrono_literals;
using Cases = std::initializer_list<std::pair<const char*, std::chrono::milliseconds>>;

void expect_all(Cases cases) {
  for (const auto& [word, length] : cases) EXPECT_EQ(parse_duration("--time", word).count(), length.count()) << word;
}

TEST(Duration, ABareNumberIsSeconds) {
  expect_all({{"0", 0s}, {"-0", 0s}, {"90", 90s}, {".25", 250ms}, {"5.", 5s}, {"1e3", 1000s}, {"1e-9", 1ms}});
  expect_all({{"1000000000", 1'000'000'000s}, {"1E-1", 100ms}});
}

TEST(Duration, UnitsMayBeJoined) {
  expect_all({{"500ms", 500ms}, {"30s", 30s}, {"10m", 10min}, {"2h", 2h}, {"1.5h", 90min}, {"2d", 48h}});
  expect_all({{"1h30m", 90min}, {"1d 2h 3s", 26h + 3s}, {"10 min", 10min}, {"2Hours", 2h}});
}

TEST(Duration, ColonsAndDashesMeanWhatTheyDoInSlurm) {
  expect_all({{"10:30", 10min + 30s}, {"90:00", 90min}, {"12:00:05", 12h + 5s}});
  expect_all({{"2-6", 54h}, {"1-00:30", 24h + 30min}, {"1-02:03:04", 26h + 3min + 4s}});
}

TEST(Duration, AllElseIsRefused) {
  for (const char* word : {"",   "nan", "inf", "infs", "-1", "-1s", "1000000001", "99999d",  "1h30",  "1m1h", "1m1m",
                           "1w", "s",   "1,5", "1:",   ":1", "1-",  "1::2",       "1:2:3:4", "1:2-3", "1-2-3"}) {
    EXPECT_THROW(parse_duration("--time", word), Error) << word;
  }
}

TEST(Printable, OnlyWellFormedUtf8Counts) {
  for (const char* good : {"", "plain", "\xc3\xa9", "\xe2\x82\xac", "\xf4\x8f\xbf\xbf"}) EXPECT_TRUE(is_utf8(good));
  for (const char* bad : {"\x80", "\xc3", "\xc3(", "\xc0\xaf", "\xe0\x80\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80"}) {
    EXPECT_FALSE(is_utf8(bad)) << printable(bad);
  }
}

TEST(Printable, ATerminalGetsNoControlCharacter) {
  EXPECT_EQ(printable("\xc3\xa9\x1b\xc2\x9b\xff\\"), "\xc3\xa9\\x1b\\xc2\\x9b\\xff\\\\");
  EXPECT_EQ(shell_word("a/b.c"), "a/b.c");
  EXPECT_EQ(shell_word(""), "''");
  EXPECT_EQ(shell_word("$(a b)"), "'$(a b)'");
  EXPECT_EQ(shell_word("it's\n"), "$'it\\'s\\x0a'");
}

}  // namespace
}  // namespace encore
