// Plays the steps of all ranks of a collective in one process, in a random order and with no buffering.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <deque>
#include <map>
#include <random>
#include <vector>

#include "mpi/coll/steps.hpp"

namespace encore::test {

struct Message {
  int from;
  int to;
  std::int64_t bytes;
};

class PlanPlayer {
 public:
  PlanPlayer(const std::deque<mpi::Steps>& plans, std::mt19937& random) : random_(random) {
    for (const mpi::Steps& steps : plans) ranks_.push_back({&steps, 0, {}});
  }

  /// Fails the test at a deadlock, at a message of the wrong size, and if a buffer changes while it is being sent.
  std::vector<Message> play() {
    for (bool moved = true; moved;) {
      moved = false;
      std::shuffle(ranks_.begin(), ranks_.end(), random_);
      for (Rank& rank : ranks_) moved = advance(rank) || moved;
      for (auto& [pair, line] : lines_) {
        if (line.sends.empty() || line.receives.empty()) continue;
        moved = true;
        if (random_() % 2 == 0) deliver(pair.first, pair.second, line);
      }
    }
    for (const Rank& rank : ranks_) {
      EXPECT_TRUE(rank.next == rank.steps->list().size() && has_finished(rank, rank.steps->transfers()))
          << "rank " << rank.steps->rank() << " hangs at step " << rank.next;
    }
    return messages_;
  }

 private:
  using Action = mpi::Steps::Action;
  using Packed = std::vector<std::byte>;

  struct Rank {
    const mpi::Steps* steps;
    std::size_t next;
    std::vector<std::size_t> transfers;
  };

  struct Transfer {
    mpi::Buffer buffer;
    Packed at_start;
    bool is_done;
  };

  struct Line {
    std::deque<std::size_t> sends;
    std::deque<std::size_t> receives;
  };

  static Packed packed(const mpi::Buffer& buffer) {
    Packed bytes(buffer.bytes());
    mpi::pack(buffer, 0, bytes);
    return bytes;
  }

  [[nodiscard]] bool has_finished(const Rank& rank, int count) const {
    return std::all_of(rank.transfers.begin(), rank.transfers.begin() + count,
                       [&](std::size_t index) { return transfers_[index].is_done; });
  }

  void start(Rank& rank, std::deque<std::size_t>& queue, const mpi::Buffer& buffer) {
    queue.push_back(transfers_.size());
    rank.transfers.push_back(transfers_.size());
    transfers_.push_back({buffer, packed(buffer), false});
  }

  bool advance(Rank& rank) {
    const std::size_t before = rank.next;
    const int self = rank.steps->rank();
    for (const mpi::Steps::Step& step : rank.steps->list().subspan(rank.next)) {
      if (step.action == Action::wait && !has_finished(rank, step.number)) break;
      ++rank.next;
      if (step.action == Action::send) start(rank, lines_[{self, step.number}].sends, step.from);
      if (step.action == Action::receive) {
        mpi::unpack(step.to, 0, Packed(step.to.bytes(), std::byte{0x55}));  // it may change from now on
        start(rank, lines_[{step.number, self}].receives, step.to);
      }
      if (step.action == Action::copy) mpi::copy(step.from, step.to);
      if (step.action == Action::reduce) rank.steps->combine(step);
    }
    return rank.next != before;
  }

  void deliver(int from, int to, Line& line) {
    Transfer& send = transfers_[line.sends.front()];
    Transfer& receive = transfers_[line.receives.front()];
    line.sends.pop_front();
    line.receives.pop_front();
    send.is_done = receive.is_done = true;
    ASSERT_EQ(send.buffer.bytes(), receive.buffer.bytes()) << "from rank " << from << " to rank " << to;
    EXPECT_TRUE(packed(send.buffer) == send.at_start) << "rank " << from << " changes what it sends to rank " << to;
    mpi::unpack(receive.buffer, 0, send.at_start);
    messages_.push_back({from, to, send.buffer.bytes()});
  }

  std::mt19937& random_;
  std::vector<Rank> ranks_;
  std::vector<Transfer> transfers_;
  std::map<std::pair<int, int>, Line> lines_;
  std::vector<Message> messages_;
};

}  // namespace encore::test
