#include "runtime/coordinator/trace.hpp"

#include <algorithm>

namespace encore::coordinator {
namespace {

Trace::Rank read_activity(const runtime::Activity& activity) {
  Trace::Rank rank;
  const std::size_t used = std::min<std::size_t>(activity.tallies_used.load(), activity.tallies.size());
  for (std::size_t index = 0; index < used; ++index) {
    const std::string name(activity.tallies[index].name.view());
    (name.starts_with("MPI") ? rank.calls : rank.steps)[name] = activity.tallies[index].count.load();
    if (activity.latest_call.load() == index + 1) rank.latest_call = name;
  }
  rank.is_in_call = activity.open_calls.load() != 0;
  return rank;
}

}  // namespace

TraceRecorder::TraceRecorder(agent::EventLoop& loop, agent::Agent& agent, agent::Clock::time_point start)
    : agent_(agent), start_(start), timer_(loop, [this] { on_timer(); }) {
  agent_.probes()->watch_calls();
  on_timer();
}

std::chrono::microseconds TraceRecorder::elapsed() const {
  return std::chrono::duration_cast<std::chrono::microseconds>(agent::Clock::now() - start_);
}

void TraceRecorder::sample() {
  const Epoch epoch = agent_.memory().board().commit().verdict().epoch();
  if (trace_.epochs.empty() || trace_.epochs.back().epoch != epoch) trace_.epochs.push_back({elapsed(), epoch});
}

void TraceRecorder::on_timer() {
  sample();
  timer_.start(std::max<std::chrono::microseconds>(std::chrono::milliseconds(1), elapsed() / 200));
}

Trace TraceRecorder::finish(const Injector& injector) {
  timer_.stop();
  sample();
  Trace trace = std::move(trace_);
  trace.elapsed = elapsed();
  for (const Injector::Plan& plan : injector.plans()) trace.injections.emplace_back(plan.injection.spec, plan.fired);
  for (int index = 0; index < agent_.size(); ++index) {
    Trace::Rank& rank = trace.ranks.emplace_back(read_activity(agent_.probes()->activity(index)));
    if (const agent::Transcript* transcript = agent_.transcript(index)) {
      rank.prologue_lines = transcript->prologue_lines();
      rank.committed_lines = transcript->committed_lines();
    }
  }
  return trace;
}

}  // namespace encore::coordinator
