#include "support/headroom.hpp"

#include <gtest/gtest.h>

#include <fstream>

#include "support/scratch_folder.hpp"

namespace encore {
namespace {

class Headroom : public testing::Test {
 protected:
  void put(const char* name, const char* content) {
    std::filesystem::create_directories((root_.path() / name).parent_path());
    std::ofstream(root_.path() / name) << content;
  }
  [[nodiscard]] std::optional<std::uint64_t> headroom() const { return memory_headroom(root_.path()); }

 private:
  ScratchFolder root_;
};

TEST_F(Headroom, IsUnknownWithoutProc) { EXPECT_EQ(headroom(), std::nullopt); }

TEST_F(Headroom, IsTheLeastOfTheMachineAndOfEveryGroupAbove) {
  put("proc/meminfo", "MemTotal: 900 kB\nMemAvailable: 100 kB\n");
  put("proc/self/cgroup", "0::/job/step\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_EQ(headroom(), 102400);
  put("sys/fs/cgroup/job/memory.max", "5000\n");
  put("sys/fs/cgroup/job/memory.current", "4000\n");
  put("sys/fs/cgroup/job/memory.stat", "anon 1\ninactive_file 300\nactive_file 200\n");
  EXPECT_EQ(headroom(), 1500);
}

TEST_F(Headroom, ReadsAVersion1GroupThatAContainerMountsAsTheTop) {
  put("proc/self/cgroup", "5:cpu:/box\n4:memory:/box\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
  put("sys/fs/cgroup/memory/memory.usage_in_bytes", "4000\n");
  EXPECT_EQ(headroom(), 1000);
}

}  // namespace
}  // namespace encore
