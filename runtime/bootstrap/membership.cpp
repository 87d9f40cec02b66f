#include "runtime/bootstrap/membership.hpp"

#include <stdio_ext.h>

#include <csignal>
#include <cstdio>

#include "runtime/bootstrap/life_sign.hpp"
#include "runtime/bootstrap/node_memory.hpp"
#include "runtime/bootstrap/wire.hpp"
#include "support/error.hpp"
#include "support/log.hpp"
#include "support/settings.hpp"
#include "transport/control/channel.hpp"

namespace encore::runtime {
namespace {

using protocol::Notice;
using protocol::NoticeKind;

class SeatedMember : public Membership {
 public:
  SeatedMember(const Seat& seat, NodeMemory memory) : seat_(seat), memory_(std::move(memory)) {}

  [[nodiscard]] const Seat& seat() const final { return seat_; }
  protocol::Board& board() final { return memory_.board(); }
  const shm::Segment& segment() final { return memory_.segment(); }
  const Descriptor& records() final { return memory_.records(); }

 protected:
  [[nodiscard]] const NodeMemory& memory() const { return memory_; }

 private:
  Seat seat_;
  NodeMemory memory_;
};

class LoneMember final : public SeatedMember {
 public:
  LoneMember() : SeatedMember(Seat{}, NodeMemory(1)) {}

  void tell(const Notice& notice) override {
    switch (notice.kind) {
      case NoticeKind::parked:
        memory().revoke();
        memory().release();
        break;
      case NoticeKind::finalizing: memory().complete(); break;
      case NoticeKind::checkpoint_refused: log_line("encore: checkpoint failed: " + notice.text); break;
      case NoticeKind::aborting:
        log_line(notice.text.empty() ? text("encore: rank 0 called MPI_Abort with code ", notice.value)
                                     : "encore: " + notice.text);
        break;
      default: break;  // the rest matters only where a process can be replaced
    }
  }
};

class LaunchedMember final : public SeatedMember {
 public:
  LaunchedMember(const Seat& seat, NodeMemory memory, control::Channel agent)
      : SeatedMember(seat, std::move(memory)), agent_(std::move(agent)) {}

  void tell(const Notice& notice) override {
    // An agent hangs up only on a process that it is killing, or by dying, which takes the job with it.
    if (!agent_.send(number(FrameType::notice), encode(notice))) ::kill(::getpid(), SIGKILL);
  }

 private:
  control::Channel agent_;
};

/// A rank's streams are pipes, so stdio would hold back lines and prompts that it shows on a terminal, and a rank
/// that is killed would lose them.
void buffer_as_on_a_terminal() {
  for (FILE* stream : {stdin, stdout}) {
    const bool is_unbuffered = ::__fbufsize(stream) == 1;
    if (!is_unbuffered) static_cast<void>(std::setvbuf(stream, nullptr, _IOLBF, 0));
  }
}

std::unique_ptr<Membership> join_through_agent(std::string_view ticket) {
  auto agent = control::Channel::connect(parse_ticket(ticket).address);
  const Descriptor life_sign = hold_life_sign();
  std::optional<control::Frame> answer;
  if (agent.send(number(FrameType::hello), ticket, {life_sign.get()})) answer = agent.receive();
  if (!answer) fail(ErrorClass::other, "mpirun closed the connection");
  if (answer->type == number(FrameType::refusal)) fail(ErrorClass::other, answer->payload);

  const Seat seat = decode_welcome(*answer);
  auto& files = answer->files;
  if (files.size() != 3) fail(ErrorClass::other, "mpirun sent ", files.size(), " memory files instead of 3");
  buffer_as_on_a_terminal();
  NodeMemory memory(std::move(files[0]), std::move(files[1]), std::move(files[2]));
  return std::make_unique<LaunchedMember>(seat, std::move(memory), std::move(agent));
}

}  // namespace

std::unique_ptr<Membership> join_job() {
  const auto ticket = read_setting(settings::agent);
  if (!ticket) return std::make_unique<LoneMember>();
  try {
    return join_through_agent(*ticket);
  } catch (const Error& error) {
    fail(error.error_class(), "cannot join the job: ", error.what(), " (unset ENCORE_AGENT to run alone)");
  }
}

}  // namespace encore::runtime
