// The plans for communicators that span nodes, over seeded placements and thresholds, without processes.
#include <bit>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <numeric>

#include "mpi/coll/across/plans.hpp"
#include "mpi/coll/plans.hpp"
#include "mpi/datatype/constructors.hpp"
#include "tests/mpi/coll/plan_player.hpp"

namespace encore::test {
namespace {

using namespace mpi;
using Labels = std::vector<int>;
using Words = std::vector<std::uint64_t>;

int below(std::mt19937& random, int limit) { return static_cast<int>(random() % limit); }

Labels in_blocks(int nodes, int each) {
  Labels labels(nodes * each);
  for (int rank = 0; rank < nodes * each; ++rank) labels[rank] = rank / each;
  return labels;
}

Labels random_placement(std::mt19937& random) {
  const int nodes = 2 + below(random, below(random, 3) == 0 ? 18 : 5);
  Labels labels = in_blocks(nodes, 1 + below(random, nodes > 8 ? 2 : 6));
  const int kind = below(random, 6);
  const int lost = below(random, nodes);
  for (int rank = 0; rank < std::ssize(labels); ++rank) {
    if (kind == 1) labels[rank] = rank % nodes;
    if (kind == 2 && labels[rank] == lost) labels[rank] = (lost + 1 + rank % (nodes - 1)) % nodes;
    if (kind == 3 || kind == 4) labels[rank] = 7 * below(random, nodes);
  }
  if (kind == 4) std::ranges::sort(labels);
  return std::ranges::count(labels, labels[0]) < std::ssize(labels) ? labels : random_placement(random);
}

tuning::Across random_limits(std::mt19937& random) {
  const auto bytes = [&] { return std::int64_t{8} << below(random, 8); };
  return {bytes(),
          2 + below(random, 5),
          2 + below(random, 4),
          bytes(),
          bytes(),
          bytes() / 4,
          1 + below(random, 4),
          bytes(),
          2 + below(random, 9),
          bytes(),
          bytes(),
          bytes() / 8,
          below(random, 8),
          bytes(),
          bytes() / 8};
}

/// Neither associative nor commutative, so the result tells the whole bracketing.
std::uint64_t mix(std::uint64_t left, std::uint64_t right) {
  return std::rotl(left * 0x9e3779b97f4a7c15U, 23) + right * 0xc2b2ae3d27d4eb4fU + 1;
}

Reduction mixing(const Datatype& type) {
  const auto apply = [](Operation::Function /*function*/, const Buffer& in, const Buffer& inout, Handle /*type*/) {
    const auto* left = reinterpret_cast<const std::uint64_t*>(in.address);
    auto* right = reinterpret_cast<std::uint64_t*>(inout.address);
    const std::int64_t stride = in.type->extent() / 8;
    for (std::int64_t at = 0; at < in.count * stride; at += stride) right[at] = mix(left[at], right[at]);
  };
  return {Operation(&std::abort, apply, false), type, Handle::null};
}

Reduction sum_of(const Datatype& type) { return {Operation(BuiltinOp::sum), type, Handle::null}; }

const Datatype& word() { return predefined(Basic::mpi_uint64_t); }
const Datatype& real() { return predefined(Basic::mpi_double); }

/// A rank's two arrays, of words that are also doubles of very different sizes.
struct Memory {
  Words in;
  Words out;

  Memory(std::size_t words, std::mt19937& random) : in(words), out(words) {
    std::uint64_t state = random();
    for (Words* array : {&in, &out}) {
      for (std::uint64_t& value : *array) value = ((state = mix(state, 1)) & 0x81ffffffffffffffU) | 0x4000000000000000U;
    }
  }

  static Buffer view(Words& words, std::int64_t count, const Datatype& type) {
    return {reinterpret_cast<std::byte*>(words.data()), count, &type};
  }
};

/// Plays `call_at(rank, memory)` as planned for `labels`, or for one node if there are none.
template <typename CallAt>
std::vector<Message> play(std::vector<Memory>& memories, const Labels& labels, const tuning::Across& limits,
                          std::mt19937& random, const CallAt& call_at) {
  const int size = static_cast<int>(memories.size());
  const auto map = labels.empty() ? std::nullopt : std::optional<NodeMap>(labels);
  std::deque<Steps> plans;
  for (int rank = 0; rank < size; ++rank) {
    Steps& steps = plans.emplace_back(rank, size);
    const auto call = call_at(rank, memories[rank]);
    map ? plan_across(steps, *map, call, limits) : plan(steps, call);
  }
  return PlanPlayer(plans, random).play();
}

/// One random call on one random placement.
struct Draw {
  explicit Draw(unsigned seed) : random(seed) {
    int place = 0;
    for (int rank = size - 1; rank >= 0; --rank) {
      counts[rank] = count * below(random, 3) / 2;
      places[rank] = std::exchange(place, place + counts[rank]);
    }
  }

  /// The plan across nodes leaves all memory as the plan for one node does.
  template <typename CallAt>
  void check(int items, const CallAt& call_at) {
    std::vector<Memory> expected;
    expected.reserve(size);
    for (int rank = 0; rank < size; ++rank) expected.emplace_back(2 * items + 1, random);
    std::vector<Memory> actual = expected;
    play(expected, {}, limits, random, call_at);
    play(actual, labels, limits, random, call_at);
    for (int rank = 0; rank < size; ++rank) {
      ASSERT_TRUE(actual[rank].out == expected[rank].out && actual[rank].in == expected[rank].in) << "rank " << rank;
    }
  }

  /// Ranks may lay out the same words differently.
  [[nodiscard]] Buffer view(Words& words, int items, int rank) const {
    return Memory::view(words, items, (gaps >> rank % 3 & 1) != 0 ? *wide : word());
  }

  [[nodiscard]] Blocks blocks(Words& words, int rank) const {
    return is_regular ? Blocks(view(words, count, rank)) : Blocks(view(words, 0, rank), counts, places);
  }

  [[nodiscard]] std::optional<Buffer> own_block(Words& words, int rank, bool may_be_in_place) const {
    if (is_in_place && may_be_in_place) return std::nullopt;
    return view(words, is_regular ? count : counts[rank], rank + 1);
  }

  [[nodiscard]] Operands operands(Memory& memory, int items, bool has_result = true) const {
    const Datatype& type = operation == 0 ? real() : operation == 1 ? *wide : word();
    return {Memory::view(is_in_place && has_result ? memory.out : memory.in, items, type),
            has_result ? Memory::view(memory.out, 0, type).address : nullptr,
            operation % 2 == 0 ? sum_of(type) : mixing(type)};
  }

  std::mt19937 random;
  Labels labels = random_placement(random);
  tuning::Across limits = random_limits(random);
  int size = static_cast<int>(labels.size());
  int root = below(random, size);
  int count = below(random, 1 << below(random, 6));
  int length = below(random, 4 << below(random, 7));
  int operation = below(random, 4);
  int gaps = below(random, 2) * below(random, 8);
  bool is_in_place = below(random, 2) == 0;
  bool is_regular = below(random, 3) != 0;
  std::vector<int> counts = std::vector<int>(size);
  std::vector<int> places = std::vector<int>(size);
  Ref<Datatype> wide = make_resized(predefined(Basic::mpi_uint64_t), 0, 16);
};

/// ENCORE_TEST_SEEDS asks for another number of draws.
void for_each_draw(int draws, const std::function<void(Draw&)>& check) {
  if (const char* wanted = std::getenv("ENCORE_TEST_SEEDS")) draws = std::stoi(wanted);
  for (int seed = 0; seed < draws && !testing::Test::HasFailure(); ++seed) {
    Draw draw(seed);
    SCOPED_TRACE(testing::Message() << "seed " << seed << ", nodes " << testing::PrintToString(draw.labels));
    check(draw);
  }
}

TEST(AnyPlacement, Broadcast) {
  for_each_draw(100, [](Draw& d) {
    d.check(d.length, [&](int rank, Memory& m) { return Broadcast{d.view(m.out, d.length, rank), d.root}; });
  });
}

TEST(AnyPlacement, GatherAndScatter) {
  for_each_draw(60, [](Draw& d) {
    const auto at_root = [&](Words& words, int rank) { return rank == d.root ? d.blocks(words, rank) : Blocks(); };
    d.check(d.count * d.size, [&](int rank, Memory& m) {
      return Gather{d.own_block(m.in, rank, rank == d.root), at_root(m.out, rank), d.root, d.is_regular};
    });
    d.check(d.count * d.size, [&](int rank, Memory& m) {
      return Scatter{at_root(m.in, rank), d.own_block(m.out, rank, rank == d.root), d.root, d.is_regular};
    });
  });
}

TEST(AnyPlacement, Allgather) {
  for_each_draw(60, [](Draw& d) {
    d.check(d.count * d.size, [&](int rank, Memory& m) {
      return Allgather{d.own_block(m.in, rank, true), d.blocks(m.out, rank)};
    });
  });
}

TEST(AnyPlacement, Alltoall) {
  for_each_draw(40, [](Draw& d) {
    d.is_regular = true;
    d.check(d.count * d.size, [&](int rank, Memory& m) {
      return Alltoall{d.is_in_place ? std::nullopt : std::optional(d.blocks(m.in, rank + 1)), d.blocks(m.out, rank)};
    });
  });
}

TEST(AnyPlacement, Reduce) {
  for_each_draw(150, [](Draw& d) {
    d.check(d.length, [&](int rank, Memory& m) { return Reduce{d.operands(m, d.length, rank == d.root), d.root}; });
  });
}

TEST(AnyPlacement, Allreduce) {
  for_each_draw(150, [](Draw& d) {
    d.check(d.length, [&](int /*rank*/, Memory& m) { return Allreduce{d.operands(m, d.length)}; });
  });
}

TEST(AnyPlacement, Scans) {
  for_each_draw(80, [](Draw& d) {
    d.check(d.count, [&](int /*rank*/, Memory& m) { return Scan{d.operands(m, d.count), d.is_regular}; });
  });
}

TEST(AnyPlacement, ReduceScatter) {
  for_each_draw(60, [](Draw& d) {
    const int total = d.is_regular ? d.count * d.size : std::accumulate(d.counts.begin(), d.counts.end(), 0);
    d.check(total, [&](int /*rank*/, Memory& m) {
      return ReduceScatter{d.operands(m, total), d.is_regular ? std::span<const int>() : d.counts};
    });
  });
}

TEST(AnyPlacement, AllreduceBracketsInAlignedBlocks) {
  for_each_draw(40, [](Draw& d) {
    d.operation = 3;
    d.is_in_place = false;
    std::vector<Memory> memories;
    Words totals;
    for (int rank = 0; rank < d.size; ++rank) totals.push_back(memories.emplace_back(1, d.random).in[0]);
    for (int width = 1; width < d.size; width *= 2) {
      for (int at = 0; at + width < d.size; at += 2 * width) totals[at] = mix(totals[at], totals[at + width]);
    }
    play(memories, d.labels, d.limits, d.random, [&](int /*rank*/, Memory& m) { return Allreduce{d.operands(m, 1)}; });
    for (const Memory& memory : memories) EXPECT_EQ(memory.out[0], totals[0]);
  });
}

TEST(AnyPlacement, EveryRankHearsOfEveryOtherInABarrier) {
  for_each_draw(60, [](Draw& d) {
    const NodeMap map(d.labels);
    std::deque<Steps> plans;
    for (int rank = 0; rank < d.size; ++rank) {
      // The same steps, but each message carries the set of ranks that its sender has heard of.
      Steps barrier(rank, d.size);
      plan_across(barrier, map, Barrier{}, d.limits);
      Steps& steps = plans.emplace_back(rank, d.size);
      const Reduction unite(Operation(BuiltinOp::bor), word(), Handle::null);
      const Buffer heard = steps.scratch({nullptr, 1, &word()});
      *reinterpret_cast<std::uint64_t*>(heard.address) = std::uint64_t{1} << rank;
      std::vector<Buffer> news;
      barrier.fence();
      for (const Steps::Step& step : barrier.list()) {
        if (step.action == Steps::Action::send) steps.send(step.number, heard);
        if (step.action == Steps::Action::receive) steps.receive(step.number, news.emplace_back(steps.scratch(heard)));
        if (step.action != Steps::Action::wait) continue;
        steps.fence();
        for (const Buffer& each : std::exchange(news, {})) steps.reduce(unite, each, heard);
      }
      steps.copy(heard, heard);
    }
    PlanPlayer(plans, d.random).play();
    for (const Steps& steps : plans) {
      EXPECT_EQ(std::popcount(*reinterpret_cast<std::uint64_t*>(steps.list().back().to.address)), d.size);
    }
  });
}

/// What each node receives over the network.
struct Traffic {
  template <typename CallAt>
  Traffic(const Labels& labels, const tuning::Across& limits, int words, const CallAt& call_at) {
    std::mt19937 random;
    std::vector<Memory> memories(labels.size(), Memory(words + 1, random));
    for (const Message& message : play(memories, labels, limits, random, call_at)) {
      if (labels[message.from] == labels[message.to]) continue;
      bytes[labels[message.to]] += message.bytes;
      total_bytes += message.bytes;
      most_messages = std::max(most_messages, ++messages[labels[message.to]]);
    }
  }

  std::map<int, std::int64_t> bytes;
  std::map<int, int> messages;
  std::int64_t total_bytes = 0;
  int most_messages = 0;
};

Traffic of_sum(const Labels& labels, const tuning::Across& limits, int count, const Datatype& type) {
  return {labels, limits, count, [&](int /*rank*/, Memory& m) {
            const Buffer data = Memory::view(m.out, count, type);
            return Allreduce{{data, data.address, sum_of(type)}};
          }};
}

TEST(NetworkTraffic, BroadcastAndAllgatherBringEachByteToANodeOnce) {
  for_each_draw(40, [](Draw& d) {
    d.is_regular = true;
    Traffic broadcast(d.labels, d.limits, 2 * d.length, [&](int rank, Memory& m) {
      return Broadcast{d.view(m.out, d.length, rank), d.root};
    });
    Traffic allgather(d.labels, d.limits, 2 * d.count * d.size, [&](int rank, Memory& m) {
      return Allgather{std::nullopt, d.blocks(m.out, rank)};
    });
    for (const int node : d.labels) {
      EXPECT_EQ(broadcast.bytes[node], node == d.labels[d.root] ? 0 : 8 * d.length);
      EXPECT_EQ(allgather.bytes[node], 8 * d.count * (d.size - std::ranges::count(d.labels, node)));
    }
  });
}

TEST(NetworkTraffic, ALongSumOfIntegersOrOfAlignedBlocksCrossesTwiceForEachNodeButOne) {
  for_each_draw(30, [](Draw& d) {
    d.limits.undivided_bytes = d.limits.undivided_pair_bytes = 0;
    const int nodes = NodeMap(d.labels).nodes();
    const int count = d.length + 1;
    EXPECT_EQ(of_sum(d.labels, d.limits, count, word()).total_bytes, 2 * (nodes - 1) * 8 * count);
    d.limits.small_group = nodes;
    const Labels aligned = in_blocks(nodes, 1 << d.root % 3);
    EXPECT_EQ(of_sum(aligned, d.limits, count, real()).total_bytes, 2 * (nodes - 1) * 8 * count);
  });
}

TEST(NetworkTraffic, AShortSumTakesLogarithmicallyManyMessagesAtEachNode) {
  for_each_draw(40, [](Draw& d) {
    const auto nodes = static_cast<unsigned>(NodeMap(d.labels).nodes());
    EXPECT_LE(of_sum(d.labels, tuning::across, 1, real()).most_messages, static_cast<int>(std::bit_width(nodes - 1)));
  });
}

}  // namespace
}  // namespace encore::test
