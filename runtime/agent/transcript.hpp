// One rank's stdout over all its processes, under --output=committed. It takes the marks out of the bytes, and so
// knows how much a commit lets pass and how much a rollback drops.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/agent/spool.hpp"
#include "support/ids.hpp"

namespace encore::agent {

class Transcript {
 public:
  Transcript(std::string mark_prefix, bool is_only_rank)
      : mark_prefix_(std::move(mark_prefix)), is_only_rank_(is_only_rank) {}

  /// Takes what the rank's process wrote next.
  void add(std::string_view bytes);
  /// The process writes no more, so what looked like the start of a mark is none.
  void end_process() { append(std::exchange(undecided_, {})); }
  /// `committed` is the job's epoch.
  void observe(Epoch committed);
  /// The job goes back to `committed`, and all that the process wrote until now has been added.
  void roll_back(Epoch committed, bool keeps_process);

  /// Whether only a commit, and no further byte, is needed to let more pass.
  [[nodiscard]] bool awaits_commit() const { return attempt_ && passable_at(attempt_->place) > spool_.begin(); }
  /// The position up to which the spool may be passed on.
  [[nodiscard]] std::uint64_t passable() const { return passable_at(committed_); }
  Spool& spool() { return spool_; }
  [[nodiscard]] const Spool& spool() const { return spool_; }

  [[nodiscard]] std::uint64_t prologue_lines() const { return prologue_ ? prologue_->lines : 0; }
  [[nodiscard]] std::uint64_t committed_lines() const { return committed_.lines; }

 private:
  struct Place {
    std::uint64_t position = 0;
    std::uint64_t line_start = 0;
    std::uint64_t lines = 0;
  };

  struct Attempt {
    Epoch epoch;
    Place place;
  };

  [[nodiscard]] std::uint64_t passable_at(const Place& place) const;
  [[nodiscard]] bool has_committed() const { return committed_epoch_ != Epoch{0}; }
  void append(std::string_view bytes);
  void mark(Epoch attempted);
  void return_to(const Place& place);

  std::string mark_prefix_;
  bool is_only_rank_;
  std::string undecided_;
  Spool spool_;
  Place now_;
  Place committed_;
  Epoch committed_epoch_{};        // a job that goes back to the disk says all up to this one again
  bool repeats_prologue_ = false;  // an earlier process's is committed
  std::optional<Place> prologue_;  // its end
  std::optional<Attempt> attempt_;
};

}  // namespace encore::agent
