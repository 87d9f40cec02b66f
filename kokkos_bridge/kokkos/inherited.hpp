// Views that were allocated outside the resilient loop, and so live through a recovery. If a region has changed one and
// the re-entry does not restore it, only a new process has its first values.
#pragma once

#include <unordered_set>

#include "digests.hpp"
#include "region.hpp"

namespace encore::kokkos::detail {

/// Before the first region that holds it runs.
inline void note_first_values(Allocation& allocation) {
  const bool is_readable = find_space([&](const Space& each) { return each.owns(*allocation.record); }) != nullptr;
  if (is_readable) allocation.first_digest = digest_of(allocation);
}

/// The allocations up to `inherited` are from before the recovery. Returns only if none is spoilt.
inline void restart_if_spoilt(Serial inherited, const std::unordered_set<Serial>& restored) {
  const std::vector<const Record*> bound = bound_records(Cover::whole);
  std::vector<Allocation*> old;
  allocations().for_each_view([&](Allocation& each) {
    if (each.serial <= inherited && !each.transient) old.push_back(&each);
  });
  for (Allocation* view : old) {
    if (!view->held_state || restored.count(view->serial) != 0) continue;
    if (std::count(bound.begin(), bound.end(), view->record) != 0) continue;
    // With its first values, it may still have changed places.
    const bool may_have_moved =
        std::any_of(old.begin(), old.end(), [&](Allocation* each) { return are_alike(*each, *view); });
    if (!may_have_moved && view->first_digest == digest_of(*view)) continue;
    const std::string cause = "the Kokkos view " + in_quotes(view->label) + " is from outside the resilient loop, " +
                              "and the checkpoint does not undo what a region has done to it";
    check(MPIX_Restart_ranks(cause.c_str()));
  }
}

}  // namespace encore::kokkos::detail
