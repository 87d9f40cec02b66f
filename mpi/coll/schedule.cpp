#include "mpi/coll/schedule.hpp"

#include <algorithm>

namespace encore::mpi {

void Schedule::begin(Communicator& comm) {
  // Negative tags, below any_tag, keep whole collectives apart from those among few.
  begin_among_few(comm, any_tag - 1 - static_cast<int>(comm.collectives.schedules++ % (1U << 30)));
}

void Schedule::begin_among_few(const Communicator& comm, int tag) {
  comm_ = Ref(&comm);
  tag_ = tag;
}

void Schedule::clear() {
  comm_ = {};
  steps_.clear();
  scratch_.clear();
  types_.clear();
  error_.reset();
  transfer_count_ = next_step_ = started_ = first_open_ = 0;
}

void Schedule::hold(const Datatype* type) {
  if (!type->basic() && (types_.empty() || types_.back().get() != type)) types_.emplace_back(type);
}

void Schedule::add(Action action, int rank, const Buffer& from, const Buffer& to) {
  hold(from.type);
  hold(to.type);
  steps_.push_back({action, rank, from, to});
  if (action == Action::send || action == Action::receive) ++transfer_count_;
}

void Schedule::reduce(const Reduction& reduction, const Buffer& left, const Buffer& right) {
  reduction_ = reduction;
  add(Action::reduce, rank(), left, right);
}

Buffer Schedule::scratch(const Buffer& like) {
  // A user operation may copy whole C structs, so the room covers the type's extent as well as its data.
  const Datatype& type = *like.type;
  const std::int64_t last_item = std::max<std::int64_t>(like.count - 1, 0) * type.extent();
  const std::int64_t lowest = std::min(type.true_lb(), type.lb()) + std::min<std::int64_t>(last_item, 0);
  const std::int64_t highest =
      std::max(type.true_lb() + type.true_extent(), type.lb() + type.extent()) + std::max<std::int64_t>(last_item, 0);
  const std::int64_t start = lowest & -std::int64_t{alignof(std::max_align_t)};
  scratch_.push_back(std::make_unique_for_overwrite<std::byte[]>(highest - start));  // NOLINT(*-avoid-c-arrays)
  return {displaced(scratch_.back().get(), -start), like.count, like.type};
}

/// Returns whether every transfer that has started is done.
bool Schedule::settle() {
  for (; first_open_ < started_ && transfers_[first_open_].is_done; ++first_open_) {
    const Transfer& transfer = transfers_[first_open_];
    if (transfer.status.error != ErrorClass::success && !error_) {
      error_.emplace(transfer.status.error, text(transfer.message_bytes, " bytes from rank ", transfer.status.source,
                                                 " don't fit a ", transfer.status.bytes, "-byte block"));
    }
  }
  return first_open_ == started_;
}

void Schedule::perform(const Step& step) {
  const Context context = comm_->collective_context();
  switch (step.action) {
    case Action::send:
      messenger_.start_send(transfers_[started_++], comm_->peers()[step.rank], {context, rank(), tag_}, step.from,
                            Synchrony::standard);
      break;
    case Action::receive: messenger_.start_receive(transfers_[started_++], {context, step.rank, tag_}, step.to); break;
    case Action::copy:
      if (step.from.bytes() <= step.to.bytes()) {
        mpi::copy(step.from, step.to);
      } else if (!error_) {
        error_.emplace(ErrorClass::truncate, text("this rank's own ", step.from.bytes(), " bytes don't fit a ",
                                                  step.to.bytes(), "-byte block"));
      }
      break;
    case Action::reduce: reduction_.apply(step.from, step.to); break;
    case Action::fence: break;
  }
}

bool Schedule::advance() {
  if (transfers_.size() < transfer_count_) transfers_.resize(transfer_count_);  // before the first one starts
  const std::size_t before = next_step_ + first_open_;
  while (next_step_ < steps_.size() && (steps_[next_step_].action != Action::fence || settle())) {
    perform(steps_[next_step_++]);
  }
  settle();
  return next_step_ + first_open_ != before;
}

}  // namespace encore::mpi
