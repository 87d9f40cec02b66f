// Runs every test on every rank. The first failure ends the job, because the other ranks would wait for ever.
// --thread-multiple asks for MPI_THREAD_MULTIPLE; --verbose names each test as it starts, to find one that hangs.
#include <algorithm>
#include <cstdio>
#include <string_view>

#include "tests/harness/mpi_test.hpp"

namespace {

using encore::test::world_rank;
using encore::test::world_size;

class JobListener : public testing::EmptyTestEventListener {
 public:
  explicit JobListener(bool verbose) : verbose_(verbose) {}

  void OnTestStart(const testing::TestInfo& test) override {
    name_ = std::string(test.test_suite_name()) + "." + test.name();
    MPI_Barrier(MPI_COMM_WORLD);  // keeps one test's wildcards from the next test's messages
    if (verbose_ && world_rank() == 0) std::fprintf(stderr, "%s\n", name_.c_str());
  }

  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    std::fprintf(stderr, "%s failed on rank %d of %d\n%s:%d: %s\n", name_.c_str(), world_rank(), world_size(),
                 result.file_name() != nullptr ? result.file_name() : "", result.line_number(), result.message());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }

  void OnTestProgramEnd(const testing::UnitTest& tests) override {
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() != 0) return;
    std::printf("%d tests passed on %d ranks, %d need more ranks\n", tests.successful_test_count(), world_size(),
                tests.skipped_test_count());
  }

 private:
  bool verbose_;
  std::string name_;
};

}  // namespace

int main(int argc, char** argv) {
  const auto has_flag = [&](std::string_view flag) { return std::find(argv, argv + argc, flag) != argv + argc; };
  int provided = 0;
  MPI_Init_thread(&argc, &argv, has_flag("--thread-multiple") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED, &provided);
  testing::InitGoogleTest(&argc, argv);
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new JobListener(has_flag("--verbose")));
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
