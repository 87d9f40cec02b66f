#include "mpi/p2p/matcher.hpp"

#include "support/memory.hpp"

namespace encore::mpi {
namespace {

// Storage is kept for later messages, because fresh pages cost far more than the copy into them.
constexpr std::size_t max_spare_bytes = std::size_t{1} << 20;

}  // namespace

[[gnu::noinline]] Arrival& Matcher::hold(const Envelope& message, std::size_t storage_bytes) {
  if (spare_ == nullptr) spare_ = &arrivals_.emplace_back();
  Arrival& arrival = *spare_;
  const std::size_t spare_capacity = arrival.capacity;
  if (storage_bytes > arrival.capacity) {
    const std::size_t capacity = round_up(storage_bytes, 32);
    arrival.storage = std::make_unique_for_overwrite<std::byte[]>(capacity);  // NOLINT(*-avoid-c-arrays)
    arrival.capacity = capacity;
  }
  spare_ = arrival.next;
  spare_bytes_ -= spare_capacity;
  held_bytes_ += arrival.capacity;

  arrival.envelope = message;
  held_.insert(arrival);
  arrival.older = newest_;
  arrival.newer = nullptr;
  (newest_ != nullptr ? newest_->newer : oldest_) = &arrival;
  newest_ = &arrival;
  return arrival;
}

Arrival* Matcher::search(const Envelope& receive) {
  if (pattern_of(receive) == 0) return held_.find(receive);
  for (Arrival* arrival = oldest_; arrival != nullptr; arrival = arrival->newer) {
    const Envelope& message = arrival->envelope;
    if (message.context == receive.context && (receive.source == any_source || receive.source == message.source) &&
        (receive.tag == any_tag || receive.tag == message.tag)) {
      return arrival;
    }
  }
  return nullptr;
}

void Matcher::release(Arrival& arrival) {
  held_.remove(arrival);
  held_bytes_ -= arrival.capacity;
  (arrival.older != nullptr ? arrival.older->newer : oldest_) = arrival.newer;
  (arrival.newer != nullptr ? arrival.newer->older : newest_) = arrival.older;
  if (spare_bytes_ + arrival.capacity > max_spare_bytes) {
    arrival.storage.reset();
    arrival.capacity = 0;
  }
  spare_bytes_ += arrival.capacity;
  arrival.next = spare_;
  spare_ = &arrival;
}

void Matcher::clear() {
  posted_.clear();
  posted_by_pattern_ = {};
  while (oldest_ != nullptr) release(*oldest_);
}

}  // namespace encore::mpi
