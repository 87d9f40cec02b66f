// An agent's direct line to mpirun.
#pragma once

#include <memory>
#include <optional>

#include "runtime/cluster/wire/link.hpp"
#include "runtime/cluster/wire/messages.hpp"
#include "runtime/protocol/supervisor.hpp"

namespace encore::cluster {

/// Returns a proven link to mpirun, on which `intro` is queued.
std::unique_ptr<Link> call_mpirun(agent::EventLoop& loop, const Endpoint& mpirun, const agent::Secret& secret,
                                  Intro intro, agent::Clock::duration limit);

class Uplink final : public protocol::Supervisor {
 public:
  /// Tries mpirun's addresses in turn.
  Uplink(agent::EventLoop& loop, const Invitation& invitation);

  void send(const Upward& message);
  std::optional<Downward> receive();
  void flush() { link_->flush(); }

  void connected(int rank, bool was_revoked) override { send(Connected{rank, was_revoked}); }
  void notified(int rank, const protocol::Notice& notice) override { send(Notified{rank, notice}); }
  void ended(int rank, protocol::Ending ending) override { send(Ended{rank, ending}); }

  [[nodiscard]] std::uint64_t events() const { return events_; }
  [[nodiscard]] bool is_closed() const { return link_->is_closed(); }
  [[nodiscard]] const Endpoint& mpirun() const { return mpirun_; }
  [[nodiscard]] std::string own_address() const;

 private:
  Endpoint mpirun_;
  std::unique_ptr<Link> link_;
  std::uint64_t events_ = 0;
};

}  // namespace encore::cluster
