// The children of one place in the tree, and what each has answered last. A child may be a bulletin ahead.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "runtime/protocol/cluster/bulletin.hpp"

namespace encore::protocol {

class Branch {
 public:
  Branch(const Roster& roster, int node) : roster_(roster), node_(node) { regrow(); }

  /// Follows a change of the roster.
  void regrow() { children_ = roster_.children(node_); }
  [[nodiscard]] const std::vector<int>& children() const { return children_; }

  void take(int child, const Answer& answer) { answers_[number(answer.wave)][child] = answer; }

  /// Nothing until every child has answered that question in the present tree.
  [[nodiscard]] std::optional<Sum> sum(Wave wave, std::uint64_t question) const {
    const std::map<int, Answer>& answers = answers_[number(wave)];
    Sum total;
    for (const int child : children_) {
      const auto found = answers.find(child);
      if (found == answers.end()) return std::nullopt;
      const Answer& answer = found->second;
      if (answer.question != question || answer.losses != roster_.losses().size()) return std::nullopt;
      total.add(answer.sum);
    }
    return total;
  }

 private:
  const Roster& roster_;
  int node_;
  std::vector<int> children_;
  std::array<std::map<int, Answer>, all_waves.size()> answers_;
};

}  // namespace encore::protocol
