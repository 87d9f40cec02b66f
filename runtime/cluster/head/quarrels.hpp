// Pairs of nodes that cannot reach each other. Mostly one of them has failed, and is soon lost by its silence. If both
// keep their leases, one has to go all the same.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "runtime/agent/event_loop.hpp"

namespace encore::cluster {

class Quarrels {
 public:
  struct Expulsion {
    int node = 0;
    int other = 0;
  };

  Quarrels(agent::EventLoop& loop, agent::Clock::duration patience) : patience_(patience), timer_(loop, [] {}) {}

  /// Neither node is lost.
  void add(int accuser, int accused) {
    if (pairs_.empty()) timer_.start(patience_);
    pairs_.emplace(std::min(accuser, accused), std::max(accuser, accused));
  }

  void forget(int node) {
    std::erase_if(pairs_, [node](const auto& pair) { return pair.first == node || pair.second == node; });
  }

  /// Once patience has run out: the node that is in the most quarrels, and of equals the last. It is forgotten.
  std::optional<Expulsion> expel() {
    if (pairs_.empty() || timer_.is_running()) return std::nullopt;
    std::map<int, std::set<int>> foes;
    for (const auto& [first, second] : pairs_) {
      foes[first].insert(second);
      foes[second].insert(first);
    }
    const auto worst = std::max_element(foes.rbegin(), foes.rend(),
                                        [](const auto& a, const auto& b) { return a.second.size() < b.second.size(); });
    forget(worst->first);
    return Expulsion{worst->first, *worst->second.begin()};
  }

 private:
  agent::Clock::duration patience_;
  agent::Timer timer_;
  std::set<std::pair<int, int>> pairs_;
};

}  // namespace encore::cluster
