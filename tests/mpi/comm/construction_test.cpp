// Groups, and the calls that make communicators from them.
#include <algorithm>

#include "tests/harness/mpi_test.hpp"

namespace encore::test {
namespace {

template <typename Keep>
Ints ranks_where(Keep keep) {
  Ints ranks = iota(world_size());
  std::erase_if(ranks, [&](int rank) { return !keep(rank); });
  return ranks;
}

Ints reversed(Ints ranks) {
  std::reverse(ranks.begin(), ranks.end());
  return ranks;
}

/// The members are right both by the group and by who answers.
void expect_members(MPI_Comm comm, const Ints& members) {
  EXPECT_EQ(comm_members(comm), members);
  EXPECT_EQ(members.at(rank_in(comm)), world_rank());
  Ints answered(size_of(comm));
  MPI_Allgather(Ints{world_rank()}.data(), 1, MPI_INT, answered.data(), 1, MPI_INT, comm);
  EXPECT_EQ(answered, members);
}

int comparison(MPI_Comm a, MPI_Comm b) {
  int result = -1;
  MPI_Comm_compare(a, b, &result);
  return result;
}

TEST(Groups, SetOperationsKeepTheOrderOfTheFirstGroup) {
  if (world_size() < 5) GTEST_SKIP();
  const auto apply = [](auto operation) {
    Group result;
    operation(group_of_ranks({3, 0, 2, 4}), group_of_ranks({1, 2, 3}), result.out());
    return group_members(result);
  };
  EXPECT_EQ(apply(MPI_Group_union), (Ints{3, 0, 2, 4, 1}));
  EXPECT_EQ(apply(MPI_Group_intersection), (Ints{3, 2}));
  EXPECT_EQ(apply(MPI_Group_difference), (Ints{0, 4}));
}

TEST(Groups, ListsAndRangesSelectMembers) {
  if (world_size() < 5) GTEST_SKIP();
  const Group five = group_of_ranks({4, 3, 2, 1, 0});
  int ranges[2][3] = {{4, 1, -2}, {0, 0, 1}};
  Group selected[3];
  MPI_Group_excl(five, 2, Ints{3, 0}.data(), selected[0].out());
  MPI_Group_range_incl(five, 2, ranges, selected[1].out());
  MPI_Group_range_excl(five, 2, ranges, selected[2].out());
  EXPECT_EQ(group_members(selected[0]), (Ints{3, 2, 0}));
  EXPECT_EQ(group_members(selected[1]), (Ints{0, 2, 4}));
  EXPECT_EQ(group_members(selected[2]), (Ints{3, 1}));
}

TEST(Groups, ComparisonTellsOrderFromMembership) {
  if (world_size() < 2) GTEST_SKIP();
  const auto compare = [](MPI_Group a, MPI_Group b) {
    int result = -1;
    MPI_Group_compare(a, b, &result);
    return result;
  };
  EXPECT_EQ(compare(group_of_ranks({0, 1}), group_of_ranks({0, 1})), MPI_IDENT);
  EXPECT_EQ(compare(group_of_ranks({0, 1}), group_of_ranks({1, 0})), MPI_SIMILAR);
  EXPECT_EQ(compare(group_of_ranks({0}), group_of_ranks({1})), MPI_UNEQUAL);
  EXPECT_EQ(compare(group_of_ranks({}), MPI_GROUP_EMPTY), MPI_IDENT);
}

TEST(Groups, OutsidersHaveNoRank) {
  int rank = -1;
  MPI_Group_rank(group_of_ranks({0}), &rank);
  EXPECT_EQ(rank, world_rank() == 0 ? 0 : MPI_UNDEFINED);
  Ints translated(2);
  MPI_Group_translate_ranks(group_of_ranks({0}), 2, Ints{0, MPI_PROC_NULL}.data(), MPI_GROUP_EMPTY, translated.data());
  EXPECT_EQ(translated, (Ints{MPI_UNDEFINED, MPI_PROC_NULL}));
}

TEST(Construction, ADuplicateIsCongruent) {
  Comm copy = duplicate(MPI_COMM_WORLD);
  expect_members(copy, iota(world_size()));
  expect_members(duplicate(MPI_COMM_SELF), {world_rank()});
  EXPECT_EQ(comparison(copy, copy), MPI_IDENT);
  EXPECT_EQ(comparison(copy, MPI_COMM_WORLD), MPI_CONGRUENT);
  EXPECT_EQ(comparison(copy, split_world(0, -world_rank())), world_size() > 1 ? MPI_SIMILAR : MPI_CONGRUENT);
  EXPECT_EQ(comparison(copy, MPI_COMM_SELF), world_size() > 1 ? MPI_UNEQUAL : MPI_CONGRUENT);
  MPI_Comm_free(copy.out());
  EXPECT_EQ(copy, MPI_COMM_NULL);
}

TEST(Construction, SplitOrdersByKeyThenByRank) {
  const Ints alike = ranks_where([](int rank) { return rank % 2 == world_rank() % 2; });
  expect_members(split_world(world_rank() % 2 * 1000000, 7), alike);
  expect_members(split_world(world_rank() % 2, -world_rank()), reversed(alike));
  const Comm without_first = split_world(world_rank() == 0 ? MPI_UNDEFINED : 0, 0);
  EXPECT_EQ(without_first == MPI_COMM_NULL, world_rank() == 0);
}

TEST(Construction, AllRanksOfOneNodeShareMemory) {
  Comm node;
  MPI_Comm_split_type(MPI_COMM_WORLD, world_rank() == 1 ? MPI_UNDEFINED : MPI_COMM_TYPE_SHARED, -world_rank(),
                      MPI_INFO_NULL, node.out());
  ASSERT_EQ(node == MPI_COMM_NULL, world_rank() == 1);
  if (world_rank() != 1) expect_members(node, reversed(ranks_where([](int rank) { return rank != 1; })));
}

TEST(Construction, CreateTakesDisjointGroups) {
  const int kind = world_rank() % 3;
  const Ints members = reversed(ranks_where([&](int rank) { return rank % 3 == kind && kind != 2; }));
  Comm made;
  MPI_Comm_create(MPI_COMM_WORLD, group_of_ranks(members), made.out());
  ASSERT_EQ(made == MPI_COMM_NULL, kind == 2);
  if (kind != 2) expect_members(made, members);
}

TEST(Construction, CreateGroupInvolvesOnlyItsMembers) {
  for (int outsider = 0; outsider < world_size(); ++outsider) {
    if (world_rank() == outsider) continue;
    const Ints members = reversed(ranks_where([&](int rank) { return rank != outsider; }));
    Comm made;
    MPI_Comm_create_group(MPI_COMM_WORLD, group_of_ranks(members), 5, made.out());
    expect_members(made, members);
  }
}

TEST(Construction, RanksWithDifferentPastsAgreeOnNewContexts) {
  std::vector<Comm> comms;
  for (int i = 0; i < 3 * world_rank(); ++i) duplicate(MPI_COMM_SELF);
  const Ints numbers = iota(300);
  std::vector<MPI_Request> requests(numbers.size());
  for (const int& i : numbers) {
    comms.push_back(duplicate(i == 0 ? MPI_COMM_WORLD : comms[i / 2]));
    MPI_Isend(&i, 1, MPI_INT, next_rank(), 0, comms[i], &requests[i]);
  }
  for (const int i : reversed(numbers)) {
    int value = -1;
    MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i], MPI_STATUS_IGNORE);
    ASSERT_EQ(value, i);
  }
  MPI_Waitall(300, requests.data(), MPI_STATUSES_IGNORE);
}

/// Joins the even ranks to the odd ones.
class Intercommunicator : public testing::Test {
 protected:
  void SetUp() override {
    if (world_size() < 2) GTEST_SKIP();
    MPI_Intercomm_create(split_world(side, 0), 0, MPI_COMM_WORLD, 1 - side, 99, inter.out());
  }

  void expect_messages_to_cross(MPI_Comm comm) const {
    const int size = static_cast<int>(remote.size());
    const Ints own(30000, world_rank());
    std::vector<MPI_Request> requests(size);
    for (int peer = 0; peer < size; ++peer) MPI_Isend(own.data(), 30000, MPI_INT, peer, 0, comm, &requests[peer]);
    for (int i = 0; i < size; ++i) {
      Ints received(30000);
      MPI_Status status;
      MPI_Recv(received.data(), 30000, MPI_INT, i == 0 ? size - 1 : MPI_ANY_SOURCE, 0, comm, &status);
      EXPECT_TRUE(same(received, Ints(30000, remote.at(status.MPI_SOURCE))));
    }
    MPI_Waitall(size, requests.data(), MPI_STATUSES_IGNORE);
  }

  const int side = world_rank() % 2;
  const Ints local = ranks_where([this](int rank) { return rank % 2 == side; });
  const Ints remote = ranks_where([this](int rank) { return rank % 2 != side; });
  Comm inter;
};

TEST_F(Intercommunicator, KnowsBothGroups) {
  int answer = 0;
  MPI_Comm_test_inter(inter, &answer);
  EXPECT_TRUE(answer);
  MPI_Comm_test_inter(MPI_COMM_WORLD, &answer);
  EXPECT_FALSE(answer);
  MPI_Comm_remote_size(inter, &answer);
  EXPECT_EQ(answer, std::ssize(remote));
  Group group;
  MPI_Comm_remote_group(inter, group.out());
  EXPECT_EQ(group_members(group), remote);
  EXPECT_EQ(comm_members(inter), local);
  EXPECT_EQ(rank_in(inter), world_rank() / 2);
}

TEST_F(Intercommunicator, CarriesMessagesAndSoDoesItsDuplicate) {
  const Comm copy = duplicate(inter);
  EXPECT_EQ(comparison(inter, copy), MPI_CONGRUENT);
  expect_messages_to_cross(inter);
  expect_messages_to_cross(copy);
}

TEST_F(Intercommunicator, MergesWithTheHighGroupLast) {
  for (const int high_side : {0, 1}) {
    Comm merged;
    MPI_Intercomm_merge(inter, side == high_side ? 7 : 0, merged.out());
    expect_members(merged, side == high_side ? joined({remote, local}) : joined({local, remote}));
  }
  Comm either_way;
  MPI_Intercomm_merge(inter, 0, either_way.out());
  expect_members(either_way, comm_members(either_way));
}

TEST(IntercommunicatorCreation, IsNotDisturbedByAPendingWildcardReceive) {
  if (world_size() < 2) GTEST_SKIP();
  int unused[8];
  int cancelled = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Status status;
  MPI_Irecv(unused, 8, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  Comm inter;
  MPI_Intercomm_create(split_world(world_rank() % 2, 0), 0, MPI_COMM_WORLD, 1 - world_rank() % 2, 7, inter.out());
  MPI_Cancel(&request);
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &cancelled);
  EXPECT_TRUE(cancelled);
}

}  // namespace
}  // namespace encore::test
