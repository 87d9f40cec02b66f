#include "runtime/agent/transcript.hpp"

#include <algorithm>

#include "runtime/bootstrap/output_mark.hpp"

namespace encore::agent {

void Transcript::add(std::string_view bytes) {
  const std::string joined = std::exchange(undecided_, {}).append(bytes);
  const std::size_t mark_bytes = mark_prefix_.size() + runtime::mark_number_bytes;
  std::string_view rest = joined;
  for (std::size_t start = rest.find(mark_prefix_[0]); start != std::string_view::npos;) {
    const std::string_view candidate = rest.substr(start, mark_bytes);
    if (!mark_prefix_.starts_with(candidate.substr(0, mark_prefix_.size()))) {
      start = rest.find(mark_prefix_[0], start + 1);
      continue;
    }
    append(rest.substr(0, start));
    if (candidate.size() < mark_bytes) {  // a read has ended within it
      undecided_ = candidate;
      return;
    }
    mark(runtime::marked_epoch(candidate.substr(mark_prefix_.size())));
    rest.remove_prefix(start + mark_bytes);
    start = rest.find(mark_prefix_[0]);
  }
  append(rest);
}

void Transcript::append(std::string_view bytes) {
  spool_.append(bytes);
  if (const std::size_t last = bytes.rfind('\n'); last != std::string_view::npos) {
    now_.line_start = now_.position + last + 1;
    now_.lines += std::ranges::count(bytes, '\n');
  }
  now_.position += bytes.size();
}

void Transcript::mark(Epoch attempted) {
  if (attempted != Epoch{0}) {
    observe(Epoch{number(attempted) - 1});
    repeats_prologue_ = false;
    if (attempted <= committed_epoch_) return return_to(committed_);
    attempt_ = {attempted, now_};
  } else if (repeats_prologue_) {
    return_to(committed_);
  } else {
    prologue_ = now_;
  }
}

void Transcript::observe(Epoch committed) {
  if (!attempt_ || attempt_->epoch > committed) return;
  committed_ = attempt_->place;
  committed_epoch_ = attempt_->epoch;
  attempt_.reset();
}

void Transcript::roll_back(Epoch committed, bool keeps_process) {
  observe(committed);
  attempt_.reset();
  undecided_.clear();
  repeats_prologue_ = has_committed() && !keeps_process;
  if (!has_committed() && !keeps_process) prologue_.reset();
  return_to(!has_committed() && prologue_ ? *prologue_ : committed_);
}

void Transcript::return_to(const Place& place) {
  if (place.position < spool_.begin()) return;  // holding was given up, and that part is out
  spool_.cut_at(place.position);
  now_ = place;
}

/// An unfinished line waits for its end, or another's line would break it. Long output of the only rank may be binary.
std::uint64_t Transcript::passable_at(const Place& place) const {
  constexpr std::uint64_t longest_line_bytes = 64 << 10;
  return is_only_rank_ && place.position - place.line_start >= longest_line_bytes ? place.position : place.line_start;
}

}  // namespace encore::agent
