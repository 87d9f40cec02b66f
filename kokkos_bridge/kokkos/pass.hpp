// One pass through the program's resilient loop, from the bridge's first call until a recovery. It commits.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <utility>

#include "filters.hpp"
#include "plan.hpp"
#include "reentry.hpp"
#include "unsaved.hpp"

namespace encore::kokkos::detail {

inline void warn(const std::string& text) {
  if (!text.empty()) std::fprintf(stderr, "encore: warning: %s\n", text.c_str());
}

class Pass {
 public:
  /// The allocations up to `inherited` are from before the last recovery.
  Pass(std::optional<Control> saved_control, Serial inherited) : entered_with_(std::move(saved_control)) {
    progress_.inherited = inherited;
    check(MPI_Comm_rank(MPI_COMM_WORLD, &rank_));
    allocations().for_each_view([](Allocation& each) { each.loop = -1; });
    if (!entered_with_) return;
    reentry_.emplace(*entered_with_, progress_);
    has_warned_ = entered_with_->has_warned != 0;
  }
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;

  bool is_on_the_way_back() const { return reentry_.has_value(); }
  bool owes_commit() const { return owes_commit_; }
  bool knows(std::string_view label) const { return progress_.knows(label); }
  Clock::time_point last_commit_time() const { return last_commit_time_; }

  /// The record of the commit that is being made, or null.
  const std::string* record() const { return record_; }

  std::int64_t first_iteration(std::string_view label) const {
    return entered_with_ ? std::max<std::int64_t>(entered_with_->iteration_of(label), 0) : 0;
  }

  std::int64_t latest_version(std::string_view label) const {
    const std::optional<Control>& latest = committed_ ? committed_ : entered_with_;
    return latest ? latest->iteration_of(label) : -1;
  }

  [[gnu::always_inline]] Region& enter(std::string_view label, std::int64_t iteration, Announcements& announced) {
    if (!reentry_) return progress_.enter(label, iteration, announced);
    announced.fresh = 0;
    return reentry_->enter(label, iteration);
  }

  /// Whether this run's views must be looked at even if it does not commit. Two runs show which of them move.
  bool needs_inspection(const Region& region) const { return region.runs <= 2 || unsaved_.has_value(); }

  /// Before the region's first run, which may move its views: a re-entry will find them as they are now.
  [[gnu::noinline]] void meet(Region& region) {
    require_callbacks(region);
    if (!entered_with_ && progress_.regions.size() == 1) restart_if_spoilt(progress_.inherited, {});
    const std::size_t count = progress_.regions.size();
    if (count > 1 && progress_.regions[count - 2]->loop != region.loop) end_loop(region.loop - 1);
    std::unordered_set<Serial> held;
    allocations().for_each_view([&](const Allocation& each) {
      if (each.held_state) held.insert(each.serial);
    });
    region.locate(Region::Views::alive);
    for (const Place& place : region.places) {
      if (!place.called_transient && held.insert(place.serial).second) note_first_values(*place.allocation);
    }
  }

  /// After the region's views have been noted thoroughly.
  [[gnu::noinline]] void inspect(Region& region) {
    require_callbacks(region);
    region.locate(Region::Views::alive);
    region.require_all_views_found();
    if (!unsaved_) return;
    unsaved_->excuse(region);
    if (region.runs > 1) give_warning();
  }

  /// After inspect().
  [[gnu::noinline]] void skip(Region& region) {
    if (!reentry_->skip(region)) return;
    reentry_.reset();
    last_commit_time_ = Clock::now();
    const std::string change = rank_ == 0 ? changed_number(entered_with_->numbers, region.numbers) : "";
    if (change.empty()) return;
    warn("region " + in_quotes(region.label) + " captures the number " + change + " at the checkpoint. Code outside " +
         "the regions has run before the restore, so the results are wrong if that number is used from here on. " +
         "Compute it inside a region, and pass it to encore::kokkos::also");
  }

  /// After inspect().
  [[gnu::noinline]] void commit(Region& region) {
    Kokkos::fence();
    bool may_wait = false;
    for (const auto& other : progress_.regions) {
      if (other.get() != &region) other->locate();
      may_wait = may_wait || (!progress_.is_over(*other) && !progress_.is_on_the_way(*other));
    }
    Plan plan(progress_, region);
    owes_commit_ = may_wait && at_any_rank(plan.should_wait);
    if (rank_ == 0 && !plan.long_wait.empty() && !std::exchange(has_told_of_wait_, true)) {
      warn("checkpoints wait for a region that does not run in each iteration, since " + plan.long_wait);
    }
    if (owes_commit_) return;
    look_for_unsaved(region);
    plan.control.has_warned = has_warned_ ? 1 : 0;
    write(plan);
    committed_ = std::move(plan.control);
    last_commit_time_ = Clock::now();
  }

  /// When the process ends.
  void end_process() {
    if (unsaved_) give_warning();
    if (!reentry_) return;
    std::fprintf(stderr,
                 "encore: rank %d never came back to %s, so its Kokkos views were not restored and its results are "
                 "wrong. Begin each loop at encore::kokkos::first_iteration(label)\n",
                 rank_, reentry_->destination().c_str());
    std::fflush(nullptr);
    std::_Exit(EXIT_FAILURE);
  }

 private:
  void require_callbacks(const Region& region) const {
    allocations().watch();
    if (allocations().lapses() != lapses_) {
      region.fail("Kokkos Tools' allocation callbacks were replaced since the first region. Set callbacks before that");
    }
  }

  void end_loop(std::int64_t loop) {
    for (const auto& region : progress_.regions) {
      if (progress_.is_over(*region)) region->locate();
    }
    Census(progress_).suspect_strangers(loop);
  }

  void write(Plan& plan) {
    struct Offer {
      const std::string*& record;
      ~Offer() { record = nullptr; }
    };
    const std::string text = ControlWriter::write(plan.control);
    const Offer offer{record_ = &text};
    Protections protections;
    plan.protect(protections);
    check(MPIX_Checkpoint_write());
  }

  void look_for_unsaved(const Region& committer) {
    if (has_warned_ || unsaved_ || rank_ != 0) return;
    unsaved_.emplace().collect();
    for (const auto& region : progress_.regions) unsaved_->excuse(*region);
    // In a loop's first iteration, regions that hold some of these may be yet to come.
    if (committer.runs > 1) give_warning();
  }

  void give_warning() {
    warn(unsaved_->warning());
    unsaved_.reset();
    has_warned_ = true;
  }

  const std::optional<Control> entered_with_;
  std::optional<Control> committed_;
  Progress progress_;
  std::optional<Reentry> reentry_;
  std::optional<Unsaved> unsaved_;
  const std::string* record_ = nullptr;
  Clock::time_point last_commit_time_ = Clock::now();
  const int lapses_ = allocations().lapses();
  int rank_ = 0;
  bool owes_commit_ = false;
  bool has_warned_ = false;
  bool has_told_of_wait_ = false;
};

}  // namespace encore::kokkos::detail
