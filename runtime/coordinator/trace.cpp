#include "runtime/coordinator/trace.hpp"

#include <algorithm>

namespace encore::coordinator {

TraceRecorder::TraceRecorder(agent::EventLoop& loop, const agent::Nodes& nodes, agent::Clock::time_point start)
    : nodes_(nodes), start_(start), timer_(loop, [this] { on_timer(); }) {
  on_timer();
}

std::chrono::microseconds TraceRecorder::elapsed() const {
  return std::chrono::duration_cast<std::chrono::microseconds>(agent::Clock::now() - start_);
}

void TraceRecorder::sample() {
  const Epoch epoch = nodes_.epoch();
  if (trace_.epochs.empty() || trace_.epochs.back().epoch != epoch) trace_.epochs.push_back({elapsed(), epoch});
}

void TraceRecorder::on_timer() {
  sample();
  timer_.start(std::max<std::chrono::microseconds>(std::chrono::milliseconds(1), elapsed() / 200));
}

Trace TraceRecorder::finish(int ranks, const Injector& injector, const agent::Holdback* holdback) {
  timer_.stop();
  sample();
  Trace trace = std::move(trace_);
  trace.elapsed = elapsed();
  for (const Injector::Plan& plan : injector.plans()) trace.injections.emplace_back(plan.injection.spec, plan.fired);
  for (int index = 0; index < ranks; ++index) {
    Trace::Rank& rank = trace.ranks.emplace_back();
    rank.doings = nodes_.doings(index);
    if (holdback == nullptr) continue;
    rank.prologue_lines = holdback->transcript(index).prologue_lines();
    rank.committed_lines = holdback->transcript(index).committed_lines();
  }
  return trace;
}

}  // namespace encore::coordinator
