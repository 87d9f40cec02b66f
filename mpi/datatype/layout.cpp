#include "mpi/datatype/layout.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace encore::mpi {
namespace {

/// Displacements only ever become addresses, which wrap, so a partial sum may.
std::int64_t wrapping_sum(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

bool is_like(const Loop& a, const Loop& b) {
  return a.count == b.count && a.stride == b.stride && a.item_bytes == b.item_bytes && a.item == b.item;
}

/// The distance between neighbours, if the parts are evenly spaced copies of the first.
std::optional<std::int64_t> even_spacing(const std::vector<Loop>& parts) {
  std::int64_t stride = 0;
  if (__builtin_sub_overflow(parts[1].displacement, parts[0].displacement, &stride)) return std::nullopt;
  for (std::size_t i = 1; i < parts.size(); ++i) {
    if (!is_like(parts[i], parts[0])) return std::nullopt;
    if (parts[i].displacement != wrapping_sum(parts[i - 1].displacement, stride)) return std::nullopt;
  }
  return stride;
}

Loop sequence_of(std::vector<Loop> parts) {
  auto sequence = std::make_shared<Sequence>();
  sequence->starts.reserve(parts.size() + 1);
  sequence->starts.push_back(0);
  for (const Loop& part : parts) sequence->starts.push_back(sequence->starts.back() + part.bytes());

  if (std::all_of(parts.begin(), parts.end(), [](const Loop& part) { return part.is_run(); })) {
    sequence->run_displacements.reserve(parts.size());
    sequence->equal_run_bytes = parts.front().item_bytes;
    for (const Loop& run : parts) {
      sequence->run_displacements.push_back(run.displacement);
      if (run.item_bytes != sequence->equal_run_bytes) sequence->equal_run_bytes = 0;
    }
  } else {
    sequence->loops = std::move(parts);
  }
  const std::int64_t bytes = sequence->starts.back();
  return {0, 1, 0, bytes, std::move(sequence)};
}

}  // namespace

Loop shifted(Loop loop, std::int64_t displacement) {
  loop.displacement = wrapping_sum(loop.displacement, displacement);
  return loop;
}

Loop repeated(const Loop& loop, std::int64_t count, std::int64_t stride) {
  if (count == 0 || loop.bytes() == 0) return {};
  if (count == 1) return loop;
  if (loop.is_run() && stride == loop.item_bytes) return run_of(count * loop.item_bytes, loop.displacement);

  std::int64_t span = 0;
  if (!__builtin_mul_overflow(loop.count, loop.stride, &span) && loop.count > 1 && span == stride) {
    return {loop.displacement, count * loop.count, loop.stride, loop.item_bytes, loop.item};
  }
  Loop outer = loop.count == 1 ? loop : sequence_of({loop});
  outer.count = count;
  outer.stride = stride;
  return outer;
}

void LoopChain::append(Loop loop) {
  if (loop.bytes() == 0) return;
  if (!parts_.empty() && parts_.back().is_run() && loop.is_run() &&
      wrapping_sum(parts_.back().displacement, parts_.back().item_bytes) == loop.displacement) {
    parts_.back().item_bytes += loop.item_bytes;
  } else {
    parts_.push_back(std::move(loop));
  }
}

Loop LoopChain::finish() && {
  if (parts_.empty()) return {};
  if (parts_.size() == 1) return std::move(parts_.front());
  if (const std::optional<std::int64_t> stride = even_spacing(parts_)) {
    return repeated(parts_.front(), static_cast<std::int64_t>(parts_.size()), *stride);
  }
  return sequence_of(std::move(parts_));
}

}  // namespace encore::mpi
