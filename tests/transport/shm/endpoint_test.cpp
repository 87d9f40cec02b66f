#include "transport/shm/endpoint.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <random>

#include "support/error.hpp"

namespace encore::shm {
namespace {

using transport::Packet;

/// Its processes take the slots in reverse order.
class Node {
 public:
  explicit Node(int processes)
      : segment(Segment::create(processes)), directory_(transport::Directory::create(processes, 1, {})) {
    for (int id = 0; id < processes; ++id) directory_.set_place(ProcessId{id}, {.slot = processes - 1 - id});
  }

  const transport::Places& places_of(int id) {
    return places_.emplace_back(directory_, ProcessId{id}, directory_.place(ProcessId{id}).slot, false);
  }

  const Segment segment;

 private:
  transport::Directory directory_;
  std::deque<transport::Places> places_;
};

bool send(Endpoint& from, int to, std::uint64_t serial, std::size_t bytes) {
  return from.try_send(ProcessId{to}, 7, {serial, bytes, 0}, bytes, [&](std::span<std::byte> room) {
    std::fill(room.begin(), room.end(), static_cast<std::byte>(serial));
  });
}

int drain(Endpoint& endpoint) {
  int packets = 0;
  while (endpoint.poll([&](const Packet&) { return ++packets > 0; })) {
  }
  return packets;
}

int flood(Endpoint& from, int to, std::size_t bytes) {
  int packets = 0;
  while (send(from, to, packets, bytes)) ++packets;
  return packets;
}

TEST(Endpoint, DeliversRandomTrafficWholeAndInOrder) {
  for (const int processes : {3, 300}) {  // the largest rings, and the smallest
    Node node(processes);
    std::deque<Endpoint> endpoints;
    for (int id = 0; id < 3; ++id) endpoints.emplace_back(node.segment, node.places_of(id));
    std::array<std::array<std::uint64_t, 3>, 3> sent{};
    std::array<std::array<std::uint64_t, 3>, 3> received{};
    std::mt19937 random(processes);
    const auto poll = [&](int me) {
      return endpoints[me].poll([&](const Packet& packet) {
        const std::uint64_t serial = received[number(packet.sender)][me]++;
        EXPECT_EQ(packet.header[0], serial);
        EXPECT_EQ(packet.header[1], packet.payload.size());
        const std::vector expected(packet.payload.size(), static_cast<std::byte>(serial));
        EXPECT_TRUE(std::equal(expected.begin(), expected.end(), packet.payload.begin()));
        return random() % 4 != 0;
      });
    };
    int refusals = 0;
    for (int step = 0; step < 8000; ++step) {
      const int me = static_cast<int>(random() % 3);
      const int peer = static_cast<int>(random() % 3);
      if (random() % 16 == 0) {
        poll(me);
      } else if (send(endpoints[me], peer, sent[me][peer],
                      random() % ((Endpoint::max_payload_bytes >> random() % 12) + 1))) {
        ++sent[me][peer];
      } else {
        ++refusals;
      }
    }
    while (poll(0) || poll(1) || poll(2)) {
    }
    EXPECT_EQ(received, sent);
    EXPECT_GT(refusals, 0);
  }
}

TEST(Endpoint, APeerThatDoesNotReadLeavesRoomForOthers) {
  Node node(3);
  Endpoint sender(node.segment, node.places_of(0));
  EXPECT_GT(flood(sender, 1, Endpoint::max_payload_bytes), 0);
  EXPECT_GT(flood(sender, 2, Endpoint::max_payload_bytes), 0);
}

TEST(Endpoint, PeersThatHoldTheWholePoolDoNotStopAnother) {
  Node node(16);
  Endpoint sender(node.segment, node.places_of(0));
  for (int peer = 1; peer < 15; ++peer) flood(sender, peer, Endpoint::max_payload_bytes);
  ASSERT_FALSE(send(sender, 15, 0, Endpoint::max_payload_bytes));
  EXPECT_TRUE(send(sender, 15, 0, sender.best_payload_bytes(ProcessId{15})));
}

TEST(Endpoint, NothingFromBeforeAResetIsDelivered) {
  Node node(2);
  Endpoint sender(node.segment, node.places_of(0));
  Endpoint receiver(node.segment, node.places_of(1));
  const int room = flood(sender, 1, 8);
  node.segment.reset();
  sender.reset();
  receiver.reset();
  ASSERT_TRUE(send(sender, 1, 0, 8));
  EXPECT_EQ(drain(receiver), 1);
  EXPECT_EQ(flood(sender, 1, 8), room);
}

TEST(Segment, RefusesAnotherLayoutAndTooManyProcesses) {
  EXPECT_THROW(Segment(create_memory_file("other", page_bytes)), Error);
  EXPECT_THROW(Segment::create(max_processes + 1), Error);
}

}  // namespace
}  // namespace encore::shm
