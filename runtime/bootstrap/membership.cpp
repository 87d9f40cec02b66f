#include "runtime/bootstrap/membership.hpp"

#include <stdio_ext.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <optional>

#include "runtime/bootstrap/life_sign.hpp"
#include "runtime/bootstrap/node_memory.hpp"
#include "runtime/bootstrap/output_mark.hpp"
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
  SeatedMember(const Seat& seat, NodeMemory memory, store::Catalog catalog, store::BufferFiles buffers)
      : seat_(seat),
        memory_(std::move(memory)),
        store_(std::move(catalog), seat.slot, std::move(buffers), std::max(memory_.directory().residents() - 1, 0)) {}

  [[nodiscard]] const Seat& seat() const final { return seat_; }
  protocol::Board& board() final { return memory_.board(); }
  const shm::Segment& segment() final { return memory_.segment(); }
  const transport::Directory& directory() final { return memory_.directory(); }
  store::RankStore& store() final { return store_; }

 protected:
  [[nodiscard]] const NodeMemory& memory() const { return memory_; }

 private:
  Seat seat_;
  NodeMemory memory_;
  store::RankStore store_;
};

class LoneMember final : public SeatedMember {
 public:
  LoneMember()
      : SeatedMember(Seat{}, NodeMemory(NodeSize{}, {}), store::Catalog::create(1), store::create_buffer_files()) {}

  void tell(const Notice& notice) override {
    switch (notice.kind) {
      case NoticeKind::prologue_protected: has_first_data_ = true; break;
      case NoticeKind::parked:
        if (has_first_data_ && board().commit().verdict().epoch() == Epoch{0}) {
          fail(ErrorClass::other, "data was protected before the loop, so a rollback to epoch 0 must start the ",
               "program again, which only mpirun can do");
        }
        memory().revoke();
        memory().release();
        break;
      case NoticeKind::needs_restart: fail(ErrorClass::other, notice.text, ", but only mpirun can start ranks again");
      case NoticeKind::finalizing: memory().complete(); break;
      case NoticeKind::checkpoint_refused: log_line("encore: checkpoint failed: " + notice.text); break;
      case NoticeKind::aborting:
        log_line(notice.text.empty() ? text("encore: rank 0 called MPI_Abort with code ", notice.value)
                                     : "encore: " + notice.text);
        break;
      default: break;  // the rest matters only where a process can be replaced
    }
  }

 private:
  bool has_first_data_ = false;
};

class LaunchedMember final : public SeatedMember {
 public:
  static constexpr std::size_t usual_files = 7;

  /// `files` are those of the welcome.
  LaunchedMember(const Seat& seat, std::vector<Descriptor> files, control::Channel agent, std::string secret)
      : SeatedMember(seat, NodeMemory(std::move(files[0]), std::move(files[1]), std::move(files[2])),
                     store::Catalog(std::move(files[3])),
                     {std::move(files[4]), std::move(files[5]), std::move(files[6])}),
        agent_(std::move(agent)),
        secret_(std::move(secret)) {
    if (seat.has_probes) probes_.emplace(std::move(files[usual_files]));
    if (seat.marks_output) marks_ = std::move(files.back());
  }

  [[nodiscard]] const Probes* probes() const override { return probes_ ? &*probes_ : nullptr; }

  void flush_output() override {
    try {
      std::cout.flush();  // it has a buffer of its own after sync_with_stdio(false)
    } catch (const std::ios_base::failure&) {
      // The stream stays failed, so the program hears of it from its next output.
    }
    std::fflush(stdout);
  }

  void mark_output(Epoch attempted) override {
    flush_output();
    const std::string mark = output_mark(secret_, attempted);
    while (::write(marks_.get(), mark.data(), mark.size()) < 0) {
      if (errno != EINTR) fail_system("cannot mark the output");
    }
  }

  void tell(const Notice& notice) override {
    // An agent hangs up only on a process that it is killing, or by dying, which takes the job with it.
    if (!agent_.send(number(FrameType::notice), encode(notice))) ::kill(::getpid(), SIGKILL);
  }

 private:
  control::Channel agent_;
  std::string secret_;
  std::optional<Probes> probes_;
  Descriptor marks_;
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
  const std::size_t files = LaunchedMember::usual_files + (seat.has_probes ? 1 : 0) + (seat.marks_output ? 1 : 0);
  if (answer->files.size() != files)
    fail(ErrorClass::other, "mpirun sent ", answer->files.size(), " files, not ", files);
  buffer_as_on_a_terminal();
  return std::make_unique<LaunchedMember>(seat, std::move(answer->files), std::move(agent),
                                          parse_ticket(ticket).secret);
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
