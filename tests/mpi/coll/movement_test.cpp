// Collectives that move data: every root, size and layout, in place and not.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>

#include "tests/harness/mpi_test.hpp"
#include "tests/mpi/coll/counts.hpp"

namespace encore::test {
namespace {

class Movement : public BothForms {};
INSTANTIATE_TEST_SUITE_P(, Movement, both_forms(), form_name);

/// One way to call a collective. Each side's ints lie `stride` apart.
struct Case {
  MPI_Comm comm;
  int rank;
  int size;
  int root;
  int count;
  bool in_place;
  int send_stride;
  int receive_stride;
  MPI_Datatype send_type;
  MPI_Datatype receive_type;

  /// The ints that go from one rank to another. With `uneven` their number varies, symmetrically, and may be 0.
  [[nodiscard]] Ints block(int from, int to, bool uneven) const {
    return ints(uneven ? count * ((from + to + 1) % 3) / 2 : count, from * size + to);
  }
};

void for_each_case(const std::function<void(const Case&)>& check) {
  const Comm reversed = split_world(0, -world_rank());
  const Type types[] = {spread_int(2), spread_int(3)};
  const int size = world_size();
  int number = 0;
  for (const int count : counts_to_try({0, 1, 13, 64, 1025, 20000 / size, 600001 / size}, 200000 / size)) {
    for (const bool in_place : {false, true}) {
      for (int gaps = 0; gaps < (count > 20000 / size ? 2 : 4); ++gaps) {
        const bool send_gaps = gaps == 1 || gaps == 2;
        const bool receive_gaps = gaps == 1 || gaps == 3;
        MPI_Comm comm = ++number % 3 == 0 ? reversed : MPI_COMM_WORLD;
        const int root = number / 2 % size;
        SCOPED_TRACE(testing::Message() << "count " << count << ", in place " << in_place << ", gaps " << gaps
                                        << ", root " << root);
        check({comm, rank_in(comm), size, root, count, in_place, send_gaps ? 2 : 1, receive_gaps ? 3 : 1,
               send_gaps ? types[0] : MPI_INT, receive_gaps ? types[1] : MPI_INT});
      }
    }
  }
}

/// One block for each rank. Uneven blocks lie in reverse order, with a gap after each.
struct Blocks {
  Blocks(int size, bool uneven, int item_stride, const std::function<Ints(int)>& block_of)
      : counts(size), places(size), stride(item_stride) {
    for (int i = 0; i < size; ++i) {
      const int rank = uneven ? size - 1 - i : i;
      const Ints block = block_of(rank);
      counts[rank] = static_cast<int>(block.size());
      places[rank] = static_cast<int>(data.size());
      data.insert(data.end(), block.begin(), block.end());
      if (uneven) data.push_back(gap);
    }
    data = spread(data, stride);
  }

  /// A receive buffer, which already holds the block of `rank` if the call is in place.
  [[nodiscard]] Ints blank(bool in_place, int rank) const {
    Ints buffer(data.size(), gap);
    const int first = places[rank] * stride;
    if (in_place) std::copy_n(data.begin() + first, counts[rank] * stride, buffer.begin() + first);
    return buffer;
  }

  Ints counts;
  Ints places;
  int stride;
  Ints data;
};

/// The arguments for one block. In place the standard ignores the count and type, so they are left unusable.
struct OneBlock {
  OneBlock(const Ints& block, int stride, MPI_Datatype item, bool in_place)
      : data(spread(block, stride)),
        address(in_place ? MPI_IN_PLACE : data.data()),
        count(in_place ? 0 : static_cast<int>(block.size())),
        type(in_place ? MPI_DATATYPE_NULL : item) {}

  Ints data;
  void* address;
  int count;
  MPI_Datatype type;
};

TEST_P(Movement, NoRankLeavesABarrierBeforeTheLastHasEntered) {
  for (int last = 0; last < world_size(); ++last) {
    // One rank enters only when all others are about to. Ranks of one node share the clock.
    if (world_rank() != last) MPI_Send(nullptr, 0, MPI_INT, last, 0, MPI_COMM_WORLD);
    for (int i = 1; world_rank() == last && i < world_size(); ++i) {
      MPI_Recv(nullptr, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    std::int64_t entered = std::chrono::steady_clock::now().time_since_epoch().count();
    call(MPI_Barrier, MPI_Ibarrier, MPI_COMM_WORLD);
    const std::int64_t left = std::chrono::steady_clock::now().time_since_epoch().count();
    MPI_Allreduce(MPI_IN_PLACE, &entered, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    EXPECT_LE(entered, left);
  }
}

TEST_P(Movement, Bcast) {
  for_each_case([](const Case& c) {
    const bool is_root = c.rank == c.root;
    const Ints expected = spread(ints(c.count * c.size, c.root), is_root ? c.send_stride : c.receive_stride);
    Ints data = is_root ? expected : Ints(expected.size(), gap);
    call(MPI_Bcast, MPI_Ibcast, data.data(), c.count * c.size, is_root ? c.send_type : c.receive_type, c.root, c.comm);
    EXPECT_TRUE(same(data, expected));
  });
}

TEST_P(Movement, GatherAndGatherv) {
  for_each_case([](const Case& c) {
    for (const bool uneven : {false, true}) {
      const bool is_root = c.rank == c.root;
      const OneBlock own(c.block(c.rank, c.root, uneven), c.send_stride, c.send_type, c.in_place && is_root);
      const Blocks all(c.size, uneven, c.receive_stride, [&](int from) { return c.block(from, c.root, uneven); });
      Ints received = is_root ? all.blank(c.in_place, c.rank) : Ints();
      MPI_Datatype type = is_root ? c.receive_type : MPI_DATATYPE_NULL;
      if (uneven) {
        call(MPI_Gatherv, MPI_Igatherv, own.address, own.count, own.type, received.data(),
             is_root ? all.counts.data() : nullptr, is_root ? all.places.data() : nullptr, type, c.root, c.comm);
      } else {
        call(MPI_Gather, MPI_Igather, own.address, own.count, own.type, received.data(), c.count, type, c.root, c.comm);
      }
      EXPECT_TRUE(same(received, is_root ? all.data : Ints())) << "uneven " << uneven;
    }
  });
}

TEST_P(Movement, ScatterAndScatterv) {
  for_each_case([](const Case& c) {
    for (const bool uneven : {false, true}) {
      const bool is_root = c.rank == c.root;
      const bool in_place = c.in_place && is_root;
      const Blocks all(c.size, uneven, c.send_stride, [&](int to) { return c.block(c.root, to, uneven); });
      const Ints blank(all.counts[c.rank], gap);
      const OneBlock own(blank, c.receive_stride, c.receive_type, in_place);
      const int* sent = is_root ? all.data.data() : nullptr;
      MPI_Datatype type = is_root ? c.send_type : MPI_DATATYPE_NULL;
      if (uneven) {
        call(MPI_Scatterv, MPI_Iscatterv, sent, is_root ? all.counts.data() : nullptr,
             is_root ? all.places.data() : nullptr, type, own.address, own.count, own.type, c.root, c.comm);
      } else {
        call(MPI_Scatter, MPI_Iscatter, sent, c.count, type, own.address, own.count, own.type, c.root, c.comm);
      }
      EXPECT_TRUE(same(own.data, spread(in_place ? blank : c.block(c.root, c.rank, uneven), c.receive_stride)))
          << "uneven " << uneven;
    }
  });
}

TEST_P(Movement, AllgatherAndAllgatherv) {
  for_each_case([](const Case& c) {
    for (const bool uneven : {false, true}) {
      const OneBlock own(c.block(c.rank, 0, uneven), c.send_stride, c.send_type, c.in_place);
      const Blocks all(c.size, uneven, c.receive_stride, [&](int from) { return c.block(from, 0, uneven); });
      Ints received = all.blank(c.in_place, c.rank);
      if (uneven) {
        call(MPI_Allgatherv, MPI_Iallgatherv, own.address, own.count, own.type, received.data(), all.counts.data(),
             all.places.data(), c.receive_type, c.comm);
      } else {
        call(MPI_Allgather, MPI_Iallgather, own.address, own.count, own.type, received.data(), c.count, c.receive_type,
             c.comm);
      }
      EXPECT_TRUE(same(received, all.data)) << "uneven " << uneven;
    }
  });
}

/// Both sides of an all-to-all exchange.
struct Exchange {
  Exchange(const Case& c, bool uneven)
      : out(c.size, uneven, c.in_place ? c.receive_stride : c.send_stride,
            [&](int to) { return c.block(c.rank, to, uneven); }),
        in(c.size, uneven, c.receive_stride, [&](int from) { return c.block(from, c.rank, uneven); }),
        sent(c.in_place ? MPI_IN_PLACE : out.data.data()),
        received(c.in_place ? out.data : in.blank(false, 0)) {}

  Blocks out;
  Blocks in;
  const void* sent;
  Ints received;
};

TEST_P(Movement, Alltoall) {
  for_each_case([](const Case& c) {
    Exchange x(c, false);
    call(MPI_Alltoall, MPI_Ialltoall, x.sent, c.count, c.in_place ? MPI_DATATYPE_NULL : c.send_type, x.received.data(),
         c.count, c.receive_type, c.comm);
    EXPECT_TRUE(same(x.received, x.in.data));
  });
}

TEST_P(Movement, Alltoallv) {
  for_each_case([](const Case& c) {
    Exchange x(c, true);
    call(MPI_Alltoallv, MPI_Ialltoallv, x.sent, c.in_place ? nullptr : x.out.counts.data(),
         c.in_place ? nullptr : x.out.places.data(), c.in_place ? MPI_DATATYPE_NULL : c.send_type, x.received.data(),
         x.in.counts.data(), x.in.places.data(), c.receive_type, c.comm);
    EXPECT_TRUE(same(x.received, x.in.data));
  });
}

TEST_P(Movement, AlltoallwTakesATypeForEachPeer) {
  for_each_case([](const Case& c) {
    Exchange x(c, true);
    std::vector<Type> whole_blocks(c.size);
    std::vector<MPI_Datatype> receive_types;
    for (int peer = 0; peer < c.size; ++peer) {
      MPI_Type_contiguous(x.in.counts[peer], c.receive_type, whole_blocks[peer].out());
      MPI_Type_commit(whole_blocks[peer].out());
      receive_types.push_back(whole_blocks[peer]);
      x.out.places[peer] *= 4 * x.out.stride;
      x.in.places[peer] *= 4 * x.in.stride;
    }
    const std::vector<MPI_Datatype> send_types(c.size, c.send_type);
    call(MPI_Alltoallw, MPI_Ialltoallw, x.sent, c.in_place ? nullptr : x.out.counts.data(),
         c.in_place ? nullptr : x.out.places.data(), c.in_place ? nullptr : send_types.data(), x.received.data(),
         Ints(c.size, 1).data(), x.in.places.data(), receive_types.data(), c.comm);
    EXPECT_TRUE(same(x.received, x.in.data));
  });
}

}  // namespace
}  // namespace encore::test
