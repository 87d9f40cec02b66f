// One rank's part of a collective as a list of steps, which serves the blocking and the nonblocking form alike.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "mpi/objects/communicator.hpp"
#include "mpi/objects/operation.hpp"
#include "mpi/p2p/engine.hpp"

namespace encore::mpi {

/// Steps start in order. Only a fence, and the end, wait for the sends and receives before them.
class Schedule final : public Task {
 public:
  explicit Schedule(Messenger& messenger) : messenger_(messenger) {}

  /// Begins the next collective on `comm`. Members must begin theirs in the same order.
  void begin(Communicator& comm);
  /// For a collective that only some members of `comm` take part in. They name it by `tag`, which is not negative.
  void begin_among_few(const Communicator& comm, int tag);
  /// Lets go of the scratch memory and datatypes, and keeps the room for steps.
  void clear();

  [[nodiscard]] int rank() const { return comm_->rank(); }
  [[nodiscard]] int size() const { return comm_->size(); }

  void send(int rank, const Buffer& data) { add(Action::send, rank, data, data); }
  void receive(int rank, const Buffer& data) { add(Action::receive, rank, data, data); }
  void copy(const Buffer& from, const Buffer& to) { add(Action::copy, rank(), from, to); }
  /// right = left op right.
  void reduce(const Reduction& reduction, const Buffer& left, const Buffer& right);
  void fence() { steps_.push_back({Action::fence, 0, {}, {}}); }
  /// Memory with the layout of `like` that lives as long as the collective.
  Buffer scratch(const Buffer& like);

  bool advance() override;
  [[nodiscard]] bool is_done() const override { return next_step_ == steps_.size() && first_open_ == started_; }
  [[nodiscard]] const Error* error() const override { return error_ ? &*error_ : nullptr; }

 private:
  enum class Action : std::uint8_t { send, receive, copy, reduce, fence };

  struct Step {
    Action action;
    int rank;
    Buffer from;
    Buffer to;
  };

  void add(Action action, int rank, const Buffer& from, const Buffer& to);
  void hold(const Datatype* type);
  bool settle();
  void perform(const Step& step);

  Messenger& messenger_;
  Ref<const Communicator> comm_;
  int tag_ = 0;
  Reduction reduction_;
  std::vector<Step> steps_;
  std::vector<Transfer> transfers_;
  std::vector<std::unique_ptr<std::byte[]>> scratch_;  // NOLINT(*-avoid-c-arrays): a vector would zero it
  std::vector<Ref<const Datatype>> types_;
  std::size_t transfer_count_ = 0;
  std::size_t next_step_ = 0;
  std::size_t started_ = 0;
  std::size_t first_open_ = 0;
  std::optional<Error> error_;
};

}  // namespace encore::mpi
