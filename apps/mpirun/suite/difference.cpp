#include "apps/mpirun/suite/difference.hpp"

#include <algorithm>
#include <charconv>
#include <span>

#include "apps/mpirun/suite/paths.hpp"
#include "support/text.hpp"

namespace encore::suite {
namespace {

struct Line {
  std::size_t number;
  std::string_view bytes;
};

using Lines = std::span<const Line>;

std::vector<Line> lines_to_compare(std::string_view printed, const Patterns& ignored) {
  std::vector<Line> kept;
  std::size_t number = 0;
  for (const std::string_view line : lines_of(printed)) {
    ++number;
    if (!ignored.match(line)) kept.push_back({number, line});
  }
  return kept;
}

std::size_t common_length(std::string_view one, std::string_view other) {
  return std::ranges::mismatch(one, other).in1 - one.begin();
}

std::string excerpt(std::string_view line, std::size_t focus) {
  constexpr std::size_t width = 160;
  const std::size_t start = line.size() <= width || focus < width / 2 ? 0 : focus - width / 2;
  return text(start == 0 ? "" : "...", line.substr(start, width), line.size() > start + width ? "..." : "");
}

std::optional<Difference> first_difference(int rank, Lines expected, Lines got) {
  const auto [left, right] = std::ranges::mismatch(expected, got, {}, &Line::bytes, &Line::bytes);
  const bool has_left = left != expected.end();
  const bool has_right = right != got.end();
  if (!has_left && !has_right) return std::nullopt;
  const std::size_t focus = has_left && has_right ? common_length(left->bytes, right->bytes) : 0;
  Difference difference{text("rank ", rank, ", line ", has_left ? left->number : right->number), {}, {}};
  if (has_left) difference.expected = excerpt(left->bytes, focus);
  if (has_right) difference.got = excerpt(right->bytes, focus);
  return difference;
}

/// How many are among the first `lines` that were printed.
std::size_t count_up_to(Lines kept, std::size_t lines) {
  return std::ranges::upper_bound(kept, lines, {}, &Line::number) - kept.begin();
}

/// The prologue and the checkpoint may each end in the middle of a line, and a resumed rank joins the two halves.
bool is_spliced(std::string_view got, std::string_view after_prologue, std::string_view at_checkpoint) {
  return at_checkpoint.ends_with(got.substr(common_length(got, after_prologue)));
}

std::optional<std::string> line_around(std::string_view window, std::size_t focus) {
  const std::size_t start = window.substr(0, focus).rfind('\n') + 1;
  if (start == window.size()) return std::nullopt;
  return excerpt(window.substr(start, window.find('\n', focus) - start), focus - start);
}

}  // namespace

std::vector<std::string_view> lines_of(std::string_view printed) {
  std::vector<std::string_view> lines;
  while (!printed.empty()) {
    lines.push_back(printed.substr(0, printed.find('\n')));
    printed.remove_prefix(std::min(printed.size(), lines.back().size() + 1));
  }
  return lines;
}

std::vector<std::string> split_by_rank(std::string_view tagged, std::size_t ranks) {
  std::vector<std::string> printed(ranks);
  for (const std::string_view line : lines_of(tagged)) {
    const std::size_t tag_end = line.find("] ");
    if (!line.starts_with('[') || tag_end == std::string_view::npos) continue;  // a killed mpirun's last bytes
    std::size_t rank = ranks;
    std::from_chars(line.data() + 1, line.data() + tag_end, rank);
    if (rank < ranks) printed[rank].append(line.substr(tag_end + 2)).push_back('\n');
  }
  return printed;
}

std::optional<Difference> compare_output(int rank, std::string_view expected, std::string_view got,
                                         const Patterns& ignored) {
  if (expected == got) return std::nullopt;
  return first_difference(rank, lines_to_compare(expected, ignored), lines_to_compare(got, ignored));
}

bool only_lacks_lines(std::string_view expected, std::string_view got, const Patterns& ignored) {
  const std::vector<Line> fewer = lines_to_compare(got, ignored);
  auto next = fewer.begin();
  for (const Line& line : lines_to_compare(expected, ignored)) {
    if (next != fewer.end() && next->bytes == line.bytes) ++next;
  }
  return next == fewer.end();
}

std::optional<Difference> compare_resumed_output(int rank, std::string_view expected, std::string_view got,
                                                 const Patterns& ignored, Resumption resumption) {
  const std::vector<Line> whole = lines_to_compare(expected, ignored);
  std::vector<Line> resumed = lines_to_compare(got, ignored);
  const std::size_t prologue = count_up_to(whole, resumption.prologue_lines);
  const std::size_t latest = std::max(prologue, count_up_to(whole, resumption.latest_start));
  const std::size_t skipped = std::min(whole.size() - std::min(whole.size(), resumed.size()), latest - prologue);

  std::vector<Line> due = whole;
  const auto tail = due.begin() + static_cast<std::ptrdiff_t>(prologue);
  due.erase(tail, tail + static_cast<std::ptrdiff_t>(skipped));
  if (prologue < std::min(due.size(), resumed.size()) &&
      is_spliced(resumed[prologue].bytes, whole[prologue].bytes, due[prologue].bytes)) {
    resumed[prologue] = due[prologue];
  }
  return first_difference(rank, due, resumed);
}

std::optional<Difference> compare_files(const std::string& name, const std::string& expected, const std::string& got) {
  constexpr std::size_t block = 1 << 20;
  constexpr std::size_t margin = 256;
  std::uint64_t line = 1;
  for (std::uint64_t offset = 0;; offset += block) {
    const std::string left = read_file(expected, offset, block);
    const std::string right = read_file(got, offset, block);
    const std::size_t same = left == right ? left.size() : common_length(left, right);
    for (std::size_t at = left.find('\n'); at < same; at = left.find('\n', at + 1)) ++line;
    if (same == block) continue;
    if (left == right) return std::nullopt;
    const std::uint64_t place = offset + same;
    const std::size_t before = std::min<std::uint64_t>(place, margin);
    return Difference{text(name, ", line ", line, " (byte ", place + 1, ')'),
                      line_around(read_file(expected, place - before, 2 * margin), before),
                      line_around(read_file(got, place - before, 2 * margin), before)};
  }
}

}  // namespace encore::suite
