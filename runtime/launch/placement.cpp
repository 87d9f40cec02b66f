#include "runtime/launch/placement.hpp"

#include <algorithm>
#include <climits>

#include "runtime/launch/host_names.hpp"
#include "support/error.hpp"
#include "transport/directory.hpp"
#include "transport/shm/layout.hpp"

namespace encore::launch {
namespace {

/// The slots of a list in the order in which they are filled, round after round.
class SlotOrder {
 public:
  SlotOrder(const HostList& list, MapBy order) : order_(order) {
    for (const Host& host : list.hosts()) {
      if (host.slots > 0) open_.push_back({&host});
    }
  }

  /// Calls `take` with each slot's host and how many of its slots came before, until that returns false. Returns
  /// whether it did, before the slots ran out.
  template <typename Take>
  bool visit(const Take& take) {
    while (!open_.empty()) {
      std::vector<Turn*> waiting;
      for (Turn& turn : open_) {
        turn.until = std::min(turn.given + turn.host->slots, limit_of(turn));
        waiting.push_back(&turn);
      }
      while (!waiting.empty()) {
        for (Turn* turn : waiting) {
          const int end = order_ == MapBy::slot ? turn->until : std::min(turn->given + 1, turn->until);
          while (turn->given < end) {
            if (!take(*turn->host, turn->given++)) return true;
          }
        }
        std::erase_if(waiting, [](const Turn* turn) { return turn->given == turn->until; });
      }
      std::erase_if(open_, [](const Turn& turn) { return turn.given == limit_of(turn); });
    }
    return false;
  }

 private:
  struct Turn {
    const Host* host;
    int given = 0;
    int until = 0;  // the end of this round
  };

  static int limit_of(const Turn& turn) { return turn.host->max_slots.value_or(INT_MAX); }

  MapBy order_;
  std::vector<Turn> open_;
};

}  // namespace

void Placement::place(std::int64_t ranks, const HostList& list) {
  const std::int64_t total = std::ssize(homes_) + ranks;
  if (total > transport::max_job_processes) {
    fail(ErrorClass::arg, "a job has at most ", transport::max_job_processes, " ranks, not ", total);
  }
  const bool fits = SlotOrder(list, order_).visit([&](const Host& host, int slot) {
    const std::string key = host_key(host.name);
    if (slot >= load_of(key)) settle(host, key);
    return std::ssize(homes_) < total;
  });
  if (!fits) fail(ErrorClass::arg, "the hosts' max_slots leave room for ", homes_.size(), " ranks, not ", total);
  const auto fullest = std::ranges::max_element(loads_);
  if (*fullest > shm::max_processes) {
    fail(ErrorClass::arg, "a node holds at most ", shm::max_processes, " ranks, not ", *fullest, " as on ",
         names_[fullest - loads_.begin()]);
  }
}

int Placement::load_of(const std::string& key) const {
  const auto node = nodes_.find(key);
  return node == nodes_.end() ? 0 : loads_[node->second];
}

void Placement::settle(const Host& host, const std::string& key) {
  const auto [node, is_new] = nodes_.try_emplace(key, static_cast<int>(names_.size()));
  if (is_new) {
    names_.push_back(host.name);
    loads_.push_back(0);
  }
  ++loads_[node->second];
  homes_.push_back(node->second);
}

}  // namespace encore::launch
