// Several threads of each rank inside the library at once.
#include <functional>
#include <thread>

#include "tests/harness/mpi_test.hpp"

namespace encore::test {
namespace {

constexpr int thread_count = 3;

void on_threads(const std::function<void(int)>& body) {
  std::thread threads[thread_count];
  for (int i = 0; i < thread_count; ++i) threads[i] = std::thread(body, i);
  for (std::thread& thread : threads) thread.join();
}

TEST(Threads, TheLevelAndTheMainThreadAreKnown) {
  int answer = 0;
  MPI_Query_thread(&answer);
  EXPECT_EQ(answer, MPI_THREAD_MULTIPLE);
  MPI_Is_thread_main(&answer);
  EXPECT_TRUE(answer);
  std::thread([&] { MPI_Is_thread_main(&answer); }).join();
  EXPECT_FALSE(answer);
}

TEST(Threads, PingPongsRunSideBySide) {
  const int partner = world_rank() ^ 1;
  if (partner >= world_size()) GTEST_SKIP();
  on_threads([&](int thread) {
    for (int round = 0; round < 300; ++round) {
      const int count = round % 50 == 0 ? 100000 : round;
      const Ints ball = ints(count, round * thread_count + thread);
      Ints received(count);
      if (world_rank() < partner) MPI_Send(ball.data(), count, MPI_INT, partner, thread, MPI_COMM_WORLD);
      MPI_Recv(received.data(), count, MPI_INT, partner, thread, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if (world_rank() > partner) MPI_Send(received.data(), count, MPI_INT, partner, thread, MPI_COMM_WORLD);
      ASSERT_TRUE(same(received, ball));
    }
  });
}

TEST(Threads, ABlockedThreadIsWokenByAnotherOfItsRank) {
  on_threads([](int thread) {
    for (int round = 0; round < 200; ++round) {
      int token = round * thread_count;
      if (thread == 0) MPI_Ssend(&token, 1, MPI_INT, 0, 1, MPI_COMM_SELF);
      MPI_Recv(&token, 1, MPI_INT, 0, thread, MPI_COMM_SELF, MPI_STATUS_IGNORE);
      ASSERT_EQ(token++, round * thread_count + (thread + thread_count - 1) % thread_count);
      if (thread != 0) MPI_Ssend(&token, 1, MPI_INT, 0, (thread + 1) % thread_count, MPI_COMM_SELF);
    }
  });
}

TEST(Threads, ADatatypeMayBeFreedWhileAnotherThreadsReceiveUsesIt) {
  Ints received = spread(Ints(4, 0), 3);
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_vector(4, 1, 3, MPI_INT, &type);
  MPI_Type_commit(&type);
  std::thread receiver([&received, type] {
    MPI_Sendrecv(nullptr, 0, MPI_INT, 0, 1, received.data(), 1, type, 0, 2, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  });
  MPI_Recv(nullptr, 0, MPI_INT, 0, 1, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  MPI_Type_free(&type);
  const Type reuses_its_memory = spread_int(2);
  MPI_Send(iota(4).data(), 4, MPI_INT, 0, 2, MPI_COMM_SELF);
  receiver.join();
  EXPECT_TRUE(same(received, spread(iota(4), 3)));
}

TEST(Threads, CollectivesAndConstructionsRunSideBySideOnDifferentCommunicators) {
  const Comm comms[thread_count] = {duplicate(MPI_COMM_WORLD), duplicate(MPI_COMM_WORLD), duplicate(MPI_COMM_WORLD)};
  on_threads([&](int thread) {
    for (int round = 0; round < 60; ++round) {
      const Comm comm = duplicate(comms[thread]);
      const int count = round % 20 == 0 ? 50000 : 1 + round;
      const int seed = 100 * thread + round;
      Ints data = ints(count, seed + world_rank());
      MPI_Allreduce(MPI_IN_PLACE, data.data(), count, MPI_INT, MPI_SUM, comm);
      ASSERT_TRUE(same(data, sum_of_ints(count, seed, world_size())));
      data = spread(ints(count, seed + world_rank()), 2);
      MPI_Bcast(data.data(), count, spread_int(2), thread % world_size(), comm);
      ASSERT_TRUE(same(data, spread(ints(count, seed + thread % world_size()), 2)));
      MPI_Barrier(comms[thread]);
    }
  });
}

}  // namespace
}  // namespace encore::test
