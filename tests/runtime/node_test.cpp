// The parts of the runtime that touch the operating system, each on its own.
#include <gtest/gtest.h>
#include <poll.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <thread>

#include "runtime/agent/binding.hpp"
#include "runtime/agent/death_watch.hpp"
#include "runtime/agent/process_handle.hpp"
#include "runtime/bootstrap/life_sign.hpp"
#include "runtime/bootstrap/wire.hpp"
#include "support/error.hpp"

namespace encore::agent {
namespace {

using Shares = std::vector<CpuList>;

/// Two packages of three cores of two hardware threads, numbered in that order.
struct Binding : testing::Test {
  Binding() {
    ::setenv("HWLOC_SYNTHETIC", "package:2 numa:1 core:3 pu:2", 1);
    std::iota(all.begin(), all.end(), 0);
  }
  ~Binding() override { ::unsetenv("HWLOC_SYNTHETIC"); }

  CpuList all = CpuList(12);
};

TEST_F(Binding, RanksGetEvenSharesOfWholeCores) {
  EXPECT_EQ(place_ranks(2, BindTo::share, all).cpus, (Shares{{0, 1, 2, 3, 4, 5}, {6, 7, 8, 9, 10, 11}}));
  EXPECT_EQ(place_ranks(4, BindTo::share, all).cpus, (Shares{{0, 1}, {2, 3, 4, 5}, {6, 7}, {8, 9, 10, 11}}));
}

TEST_F(Binding, OnlyTheInheritedProcessorsAreDivided) {
  EXPECT_EQ(place_ranks(2, BindTo::share, {3, 8, 9}).cpus, (Shares{{3}, {8, 9}}));
}

TEST_F(Binding, RanksThatOutnumberTheCoresAreNotBound) {
  EXPECT_TRUE(place_ranks(6, BindTo::share, all).has_own_core);
  const Placement crowded = place_ranks(7, BindTo::core, all);
  EXPECT_FALSE(crowded.has_own_core);
  EXPECT_EQ(crowded.cpus, Shares(7));
}

TEST_F(Binding, ANamedUnitGivesEachRankOneOfThem) {
  EXPECT_EQ(place_ranks(2, BindTo::hwthread, all).cpus, (Shares{{0}, {6}}));
  EXPECT_EQ(place_ranks(2, BindTo::core, all).cpus, (Shares{{0, 1}, {6, 7}}));
  for (const BindTo domain : {BindTo::numa, BindTo::package}) {
    EXPECT_EQ(place_ranks(3, domain, {0, 2, 6}).cpus, (Shares{{0, 2}, {0, 2}, {6}}));
  }
  EXPECT_EQ(place_ranks(2, BindTo::none, all).cpus, Shares(2));
}

bool becomes_readable(int descriptor) {
  pollfd readable{descriptor, POLLIN, 0};
  return ::poll(&readable, 1, 30'000) == 1;
}

/// A child whose life sign we watch, and which then does `deed`.
struct EarlyHint : testing::Test {
  void start(const std::function<void()>& deed, bool in_a_thread = false) {
    control::Listener listener;
    const pid_t pid = ::fork();
    ASSERT_GE(pid, 0);
    if (pid == 0) {
      auto parent = control::Channel::connect(listener.address());
      const auto show_life = [&] { return parent.send(0, "", {runtime::hold_life_sign().get()}) && parent.receive(); };
      in_a_thread ? std::thread(show_life).join() : static_cast<void>(show_life());
      deed();
    }
    child = ProcessHandle::open(pid);
    ASSERT_TRUE(becomes_readable(listener.descriptor()));
    control::Channel channel = listener.accept().value();
    ASSERT_TRUE(becomes_readable(channel.descriptor()));
    watch.emplace(std::move(channel.receive().value().files.at(0)), doorbell);
    EXPECT_FALSE(watch->has_fired());
    ASSERT_TRUE(channel.send(0, "go on") && becomes_readable(doorbell.descriptor()));
  }

  ~EarlyHint() override {
    if (!child) return;
    child->signal(SIGKILL);
    ::waitpid(child->pid(), nullptr, 0);
  }

  Doorbell doorbell;
  std::optional<DeathWatch> watch;
  std::optional<ProcessHandle> child;
};

TEST_F(EarlyHint, TheSignalIsKnownWhenItFires) {
  start([] { std::raise(SIGKILL); });
  EXPECT_EQ(child->early_ending(), Ending{.signal = SIGKILL});
}

TEST_F(EarlyHint, TheExitCodeIsKnownWhenItFires) {
  start([] { ::_exit(137); });
  EXPECT_EQ(child->early_ending(), Ending{.code = 137});
}

TEST_F(EarlyHint, TheEndOfAThreadIsNoDeath) {
  start([] { ::pause(); }, true);
  EXPECT_TRUE(watch->has_fired());
  EXPECT_FALSE(child->early_ending());
}

}  // namespace
}  // namespace encore::agent

namespace encore::runtime {
namespace {

TEST(LoneProcess, AnswersItsOwnNotices) {
  ::unsetenv("ENCORE_AGENT");
  const auto member = join_job();
  EXPECT_EQ(member->seat().size, 1);
  member->tell({protocol::NoticeKind::parked});
  EXPECT_EQ(member->board().released(), Generation{1});
  EXPECT_FALSE(member->board().is_complete());
  member->tell({protocol::NoticeKind::finalizing});
  EXPECT_TRUE(member->board().is_complete());
}

TEST(Wire, ATextThatDoesNotFitIsCutShort) {
  const std::string payload = encode(protocol::Notice{protocol::NoticeKind::aborting, -3, std::string(9000, 'x')});
  EXPECT_EQ(payload.size(), control::max_payload_bytes);
  EXPECT_EQ(decode_notice({number(FrameType::notice), payload, {}}).value, -3);
}

TEST(Wire, MalformedTicketsAndFramesAreErrors) {
  for (const char* ticket : {"", "a:b", "a:b:1", "a:b:-1:0", "a:b:1:0:0", "a:b:99999999999:0"}) {
    EXPECT_THROW(parse_ticket(ticket), Error) << ticket;
  }
  EXPECT_THROW(decode_notice({number(FrameType::notice), "short", {}}), Error);
}

}  // namespace
}  // namespace encore::runtime
