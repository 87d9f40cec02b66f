// Which receive gets which message, and the calls that complete requests.
#include <algorithm>
#include <random>

#include "tests/harness/mpi_test.hpp"

namespace encore::test {
namespace {

/// One seeded history of sends and receives between neighbours, and the pairing that the standard demands. With one
/// sender that pairing doesn't depend on timing: each receive in turn takes the earliest message left that it matches.
struct History {
  struct Message {
    int comm;
    int tag;
    int count;
  };
  struct Receive {
    int comm;
    int tag;
    bool any_source;
    int message;
  };

  explicit History(std::mt19937& random) {
    const auto below = [&](std::size_t bound) { return static_cast<int>(random() % bound); };
    const int tags = 1 + below(40);
    messages.resize(1 + below(80));
    for (Message& message : messages) message = {below(2), below(tags) * 64, below(12) == 0 ? 20000 : 1 + below(20)};
    for (Ints left = iota(static_cast<int>(messages.size())); !left.empty();) {
      const Message& wanted = messages[left[below(left.size())]];
      const int tag = below(3) == 0 ? MPI_ANY_TAG : wanted.tag;
      const auto earliest = std::find_if(left.begin(), left.end(), [&](int i) {
        return messages[i].comm == wanted.comm && (tag == MPI_ANY_TAG || messages[i].tag == tag);
      });
      receives.push_back({wanted.comm, tag, below(3) == 0, *earliest});
      left.erase(earliest);
    }
  }

  std::vector<Message> messages;
  std::vector<Receive> receives;
};

void play(const History& history, const MPI_Comm (&comms)[2], std::mt19937& random) {
  const int total = static_cast<int>(history.messages.size());
  std::vector<Ints> sent(total);
  std::vector<Ints> received(total);
  std::vector<MPI_Request> requests(2 * total);
  for (int sends = 0, receives = 0; sends + receives < 2 * total;) {
    for (auto burst = random() % 30; burst > 0 && sends < total; --burst, ++sends) {
      const auto [comm, tag, count] = history.messages[sends];
      sent[sends].assign(count, sends);
      (random() % 8 == 0 ? MPI_Issend : MPI_Isend)(sent[sends].data(), count, MPI_INT, next_rank(), tag, comms[comm],
                                                   &requests[total + sends]);
    }
    if (random() % 2 == 0) MPI_Barrier(MPI_COMM_WORLD);
    for (auto burst = random() % 30; burst > 0 && receives < total; --burst, ++receives) {
      const auto [comm, tag, any_source, message] = history.receives[receives];
      received[receives].assign(history.messages[message].count, gap);
      MPI_Irecv(received[receives].data(), history.messages[message].count, MPI_INT,
                any_source ? MPI_ANY_SOURCE : previous_rank(), tag, comms[comm], &requests[receives]);
    }
  }
  std::vector<MPI_Status> statuses(requests.size());
  MPI_Waitall(2 * total, requests.data(), statuses.data());
  for (int i = 0; i < total; ++i) {
    const int message = history.receives[i].message;
    EXPECT_TRUE(same(received[i], sent[message])) << "receive " << i;
    EXPECT_EQ(statuses[i].MPI_TAG, history.messages[message].tag);
    EXPECT_EQ(statuses[i].MPI_SOURCE, previous_rank());
  }
}

TEST(Matching, RandomHistoriesPairUpAsTheStandardDemands) {
  const Comm other = duplicate(MPI_COMM_WORLD);
  for (unsigned seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    std::mt19937 random(seed);
    play(History(random), {MPI_COMM_WORLD, other}, random);
  }
}

TEST(Matching, AnySourceKeepsEachSendersOrder) {
  const Comm reversed = split_world(0, -world_rank());
  const Ints sent = iota(200);
  std::vector<MPI_Request> requests(sent.size());
  for (const int& i : sent) MPI_Isend(&i, 1, MPI_INT, 0, i % 5, reversed, &requests[i]);
  Ints seen(world_size());
  for (int i = 0; rank_in(reversed) == 0 && i < 200 * world_size(); ++i) {
    MPI_Status probed;
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &probed);
    int value = -1;
    MPI_Status status;
    MPI_Recv(&value, 1, MPI_INT, i % 2 == 0 ? MPI_ANY_SOURCE : probed.MPI_SOURCE, MPI_ANY_TAG, reversed, &status);
    ASSERT_EQ(value, seen.at(status.MPI_SOURCE)++);
    ASSERT_EQ(status.MPI_TAG, value % 5);
  }
  MPI_Waitall(200, requests.data(), MPI_STATUSES_IGNORE);
}

TEST(Matching, IprobeSeesOnlyWhatMatchesAndTakesNothing) {
  const Comm other = duplicate(MPI_COMM_WORLD);
  const Ints sent{1, 2, 3};
  MPI_Request request;
  MPI_Isend(sent.data(), 3, MPI_INT, next_rank(), 9, other, &request);
  int found = 0;
  MPI_Status status;
  while (found == 0) MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, other, &found, &status);
  EXPECT_EQ(status.MPI_TAG, 9);
  EXPECT_EQ(count_of(status, MPI_INT), 3);
  EXPECT_EQ(count_of(status, MPI_DOUBLE), MPI_UNDEFINED);
  MPI_Iprobe(previous_rank(), 8, other, &found, &status);
  EXPECT_FALSE(found);
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  EXPECT_FALSE(found);
  Ints received(3);
  MPI_Recv(received.data(), 3, MPI_INT, previous_rank(), 9, other, MPI_STATUS_IGNORE);
  EXPECT_EQ(received, sent);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

TEST(Matching, TheLargestTagWorks) {
  int* largest = nullptr;
  int found = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &largest, &found);
  ASSERT_TRUE(found);
  EXPECT_GE(*largest, 32767);
  MPI_Status status;
  MPI_Sendrecv_replace(nullptr, 0, MPI_INT, next_rank(), *largest, previous_rank(), MPI_ANY_TAG, MPI_COMM_WORLD,
                       &status);
  EXPECT_EQ(status.MPI_TAG, *largest);
}

bool cancel_and_wait(MPI_Request& request) {
  MPI_Status status;
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  int cancelled = 0;
  MPI_Test_cancelled(&status, &cancelled);
  return cancelled != 0;
}

TEST(Matching, ACancelledReceiveLeavesTheMessageToTheNext) {
  for (const int source : {previous_rank(), static_cast<int>(MPI_ANY_SOURCE)}) {
    Ints values{0, 0};
    MPI_Request requests[2];
    for (int i = 0; i < 2; ++i) MPI_Irecv(&values[i], 1, MPI_INT, source, 0, MPI_COMM_WORLD, &requests[i]);
    EXPECT_TRUE(cancel_and_wait(requests[0]));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Ssend(Ints{5}.data(), 1, MPI_INT, next_rank(), 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    EXPECT_FALSE(cancel_and_wait(requests[1])) << "it has been matched";
    EXPECT_EQ(values, (Ints{0, 5}));
  }
}

/// Receives with tags 0 and 2 around a null request. None completes until deliver() is called for it.
class Completion : public testing::Test {
 protected:
  Completion() {
    for (const int tag : {0, 2})
      MPI_Irecv(&values[tag], 1, MPI_INT, previous_rank(), tag, MPI_COMM_WORLD, &requests[tag]);
  }

  static void deliver(int tag) {
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(Ints{10 + tag}.data(), 1, MPI_INT, next_rank(), tag, MPI_COMM_WORLD);
  }

  void TearDown() override {
    EXPECT_EQ(values, (Ints{10, 0, 12}));
    for (MPI_Request request : requests) EXPECT_EQ(request, MPI_REQUEST_NULL);
  }

  Ints values{0, 0, 0};
  MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Status statuses[3] = {};
  int done = 0;
  int index = -1;
};

TEST_F(Completion, TestFinishesOneRequestAndANullOneIsEmpty) {
  for (const int tag : {0, 2}) {
    MPI_Test(&requests[tag], &done, statuses);
    EXPECT_FALSE(done);
    deliver(tag);
    while (done == 0) MPI_Test(&requests[tag], &done, statuses);
    EXPECT_EQ(statuses[0].MPI_TAG, tag);
  }
  MPI_Wait(&requests[1], statuses);
  EXPECT_EQ(statuses[0].MPI_SOURCE, MPI_ANY_SOURCE);
  EXPECT_EQ(statuses[0].MPI_TAG, MPI_ANY_TAG);
  EXPECT_EQ(count_of(statuses[0], MPI_INT), 0);
}

TEST_F(Completion, WaitanyNamesTheFinishedRequest) {
  for (const int tag : {2, 0}) {
    deliver(tag);
    MPI_Waitany(3, requests, &index, statuses);
    EXPECT_EQ(index, tag);
    EXPECT_EQ(statuses[0].MPI_TAG, tag);
  }
  MPI_Waitany(3, requests, &index, statuses);
  EXPECT_EQ(index, MPI_UNDEFINED);
}

TEST_F(Completion, TestanyTellsPendingFromNoneLeft) {
  for (const int tag : {2, 0}) {
    MPI_Testany(3, requests, &index, &done, statuses);
    EXPECT_FALSE(done);
    EXPECT_EQ(index, MPI_UNDEFINED);
    deliver(tag);
    while (done == 0) MPI_Testany(3, requests, &index, &done, statuses);
    EXPECT_EQ(index, tag);
  }
  MPI_Testany(3, requests, &index, &done, statuses);
  EXPECT_TRUE(done);
  EXPECT_EQ(index, MPI_UNDEFINED);
}

TEST_F(Completion, TestallChangesNothingUntilAllAreDone) {
  deliver(0);
  while (done == 0) MPI_Request_get_status(requests[0], &done, statuses);
  MPI_Testall(3, requests, &done, statuses);
  EXPECT_FALSE(done);
  EXPECT_NE(requests[0], MPI_REQUEST_NULL);
  deliver(2);
  while (done == 0) MPI_Testall(3, requests, &done, statuses);
  EXPECT_EQ((Ints{statuses[0].MPI_TAG, statuses[1].MPI_TAG, statuses[2].MPI_TAG}), (Ints{0, MPI_ANY_TAG, 2}));
}

TEST_F(Completion, WaitsomeAndTestsomeListTheFinishedRequests) {
  int indices[3];
  MPI_Testsome(3, requests, &done, indices, statuses);
  EXPECT_EQ(done, 0);
  deliver(2);
  while (done == 0) MPI_Testsome(3, requests, &done, indices, statuses);
  EXPECT_EQ((Ints{done, indices[0], statuses[0].MPI_TAG}), (Ints{1, 2, 2}));
  deliver(0);
  MPI_Waitsome(3, requests, &done, indices, MPI_STATUSES_IGNORE);
  EXPECT_EQ((Ints{done, indices[0]}), (Ints{1, 0}));
  for (const auto some : {MPI_Waitsome, MPI_Testsome}) {
    some(3, requests, &done, indices, statuses);
    EXPECT_EQ(done, MPI_UNDEFINED);
  }
}

TEST(Requests, AFreedSendStillArrives) {
  for (const int count : {1, 200000}) {
    const Ints sent = ints(count, 0);
    MPI_Request request;
    MPI_Isend(sent.data(), count, MPI_INT, next_rank(), 0, MPI_COMM_WORLD, &request);
    MPI_Request_free(&request);
    EXPECT_EQ(request, MPI_REQUEST_NULL);
    Ints received(count);
    MPI_Recv(received.data(), count, MPI_INT, previous_rank(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT_TRUE(same(received, sent));
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

TEST(Requests, WaitallPutsEachErrorInItsStatus) {
  const ReturnedErrors returned;
  Ints received(2);
  MPI_Request requests[2];
  for (const int tag : {0, 1})
    MPI_Irecv(&received[tag], 1, MPI_INT, previous_rank(), tag, MPI_COMM_WORLD, &requests[tag]);
  for (const int tag : {0, 1}) MPI_Send(Ints{4, 5}.data(), 1 + tag, MPI_INT, next_rank(), tag, MPI_COMM_WORLD);
  MPI_Status statuses[2];
  statuses[0].MPI_ERROR = statuses[1].MPI_ERROR = MPI_ERR_OTHER;
  EXPECT_EQ(class_of(MPI_Waitall(2, requests, statuses)), MPI_ERR_IN_STATUS);
  EXPECT_EQ(statuses[0].MPI_ERROR, MPI_SUCCESS);
  EXPECT_EQ(class_of(statuses[1].MPI_ERROR), MPI_ERR_TRUNCATE);
}

}  // namespace
}  // namespace encore::test
