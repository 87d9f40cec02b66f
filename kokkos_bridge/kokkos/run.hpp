// One call of a region.
#pragma once

#include <string_view>

#include "options.hpp"

namespace encore::kokkos::detail {

template <typename Any>
void take(Any& option) {
  if constexpr (!is_filter<std::remove_const_t<Any>>) option.take();
}

template <typename Any>
void apply(Region& region, Any& option) {
  if constexpr (!is_filter<std::remove_const_t<Any>>) option.apply(region);
}

template <typename Any, typename Iteration>
bool allows_commit(Any& option, [[maybe_unused]] Iteration iteration, const Pass& pass) {
  if constexpr (is_filter<std::remove_const_t<Any>>) {
    return passes(option, iteration, pass.last_commit_time());
  } else {
    return true;
  }
}

template <typename Body>
[[gnu::always_inline]] inline void run_body(Bridge& state, const Region& region, Body& body) {
  struct Running {
    const Region*& region;
    ~Running() { region = nullptr; }
  };
  const Running running{state.running = &region};
  body();
  if (!state.has_pass()) region.fail(Bridge::recovered_inside);
}

/// `IsTemporary`: what the body does to its own members is lost with it.
template <bool IsTemporary, typename Iteration, typename Body, typename... Options>
[[gnu::always_inline]] inline void run_region(std::string_view label, Iteration iteration, Body& body,
                                              Options&... options) {
  constexpr bool note_before = IsTemporary && !std::is_invocable_v<const Body&>;
  constexpr bool has_transient = (is_transient<std::remove_const_t<Options>> || ...);
  (take(options), ...);
  Bridge& state = bridge();
  if (state.running != nullptr || state.misuse != nullptr) state.refuse(label);
  Pass& pass = state.pass();
  Region& region = pass.enter(label, static_cast<std::int64_t>(iteration), state.announced);

  const bool checks_ping_pong = has_transient && PingPongCheck::is_due(region);
  if (checks_ping_pong) state.ping_pong.begin(region);
  const bool skips = pass.is_on_the_way_back();
  const auto note_options = [&] {
    region.begin_options();
    (apply(region, options), ...);
    region.end_notes();
  };
  const auto note_all = [&] {
    region.note_body(body, true);
    note_options();
  };
  if (region.runs == 1 && !skips) {
    note_all();
    pass.meet(region);
  }
  if (note_before) region.note_body(body, true);
  bool commits = false;
  if (!skips) {
    try {
      run_body(state, region, body);
      commits = (allows_commit(options, iteration, pass) && ...) || pass.owes_commit();
    } catch (const Fault&) {
      // It may have changed a view that outlives the fault.
      error_text([&] { note_all(), region.locate(Region::Views::alive); });
      throw;
    }
  }

  const bool inspects = skips || commits || checks_ping_pong || pass.needs_inspection(region);
  if (!note_before) region.note_body(body, inspects);
  note_options();
  if (!inspects && region.is_familiar()) return;
  if (!inspects && !note_before) region.note_body(body, true);
  pass.inspect(region);
  if (checks_ping_pong) state.ping_pong.judge(region);
  if (skips) pass.skip(region);
  if (commits) pass.commit(region);
}

}  // namespace encore::kokkos::detail
