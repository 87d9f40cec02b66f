#include "runtime/agent/hang_watch.hpp"

#include <algorithm>

namespace encore::agent {

std::chrono::microseconds HangWatch::period() const {
  using namespace std::chrono_literals;
  return std::clamp<std::chrono::microseconds>(std::chrono::microseconds(timeout_) / 8, 1ms, 1s);
}

std::vector<int> HangWatch::look(std::span<const std::optional<Stillness>> seen) {
  const auto is_innocent = [](const auto& still) { return still && still->frost != Frost::suspect; };
  const bool is_job_stopped = sees_whole_job_ && seen.size() > 1 && std::ranges::all_of(seen, is_innocent);
  std::vector<int> frozen;
  for (int rank = 0; rank < std::ssize(seen); ++rank) {
    const std::optional<Stillness>& still = seen[rank];
    Record& record = ranks_[rank];
    if (!still || is_job_stopped || still->frost == Frost::excused) {
      record = {};
    } else if (record.switches != still->switches) {
      record = {still->switches};
    } else if ((record.frozen += period()) >= timeout_) {
      record = {};
      frozen.push_back(rank);
    }
  }
  return frozen;
}

}  // namespace encore::agent
