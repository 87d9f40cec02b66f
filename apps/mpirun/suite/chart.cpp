#include "apps/mpirun/suite/chart.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "apps/mpirun/suite/outcome.hpp"
#include "support/text.hpp"

namespace encore::suite {
namespace {

constexpr int plot_left = 56;
constexpr int plot_width = 700;
constexpr int plot_top = 14;
constexpr int lane_pitch = 14;
constexpr int lane_height = 12;
constexpr int letter_width = 6;
constexpr std::size_t most_lanes = 12;
constexpr std::size_t most_drawn_faults = 40;

class Chart {
 public:
  Chart(const Timeline& timeline, int ranks)
      : timeline_(timeline),
        faults_(std::span(timeline.faults).first(std::min(timeline.faults.size(), most_drawn_faults))),
        ranks_(ranks) {
    // In a large job, those that died come first.
    std::set<int> shown;
    const auto take = [&shown](int rank) {
      if (shown.size() < most_lanes) shown.insert(rank);
    };
    for (const Timeline::Fault& fault : faults_) std::ranges::for_each(fault.died, take);
    for (int rank = 0; rank < ranks; ++rank) take(rank);
    lanes_.assign(shown.begin(), shown.end());
  }

  std::string draw() {
    const int bottom = top_of(lanes_.size());
    svg_ = text(R"(<svg role="img" aria-label="timeline" viewBox="0 0 )", plot_left + plot_width + 6, ' ', bottom + 12,
                "\">");
    draw_epochs();
    for (const Timeline::Fault& fault : faults_) draw_recovery(fault);
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      label(plot_left - 6, top_of(lane) + 10, "end", text("rank ", lanes_[lane]));
      for (const Timeline::Fault& fault : faults_) draw_marks(fault, lane);
    }
    std::string caption = timeline_.resumed_epoch != 0 ? text("resumed at epoch ", timeline_.resumed_epoch) : "0 ms";
    if (std::ssize(lanes_) < ranks_) caption += text(" · ", lanes_.size(), " of ", ranks_, " ranks");
    if (faults_.size() < timeline_.faults.size())
      caption += text(" · ", faults_.size(), " of ", timeline_.faults.size(), " faults");
    label(plot_left, bottom + 9, "start", caption);
    label_recoveries(plot_left + letter_width * static_cast<int>(caption.size() + 1), bottom + 9);
    label(plot_left + plot_width, bottom + 9, "end", rounded_time(timeline_.elapsed_ms));
    return svg_ + "</svg>";
  }

 private:
  static int top_of(std::size_t lane) { return plot_top + static_cast<int>(lane) * lane_pitch; }

  [[nodiscard]] int x_of(double at_ms) const {
    return plot_left + static_cast<int>(std::lround(plot_width * std::min(1.0, at_ms / timeline_.elapsed_ms)));
  }

  void label(int x, int y, const char* anchor, const std::string& words) {
    svg_ += text("<text x=\"", x, "\" y=\"", y, "\" class=\"", anchor, "\">", words, "</text>");
  }

  /// A stretch of time in every lane: one wide line, whose dashes are the lanes.
  [[nodiscard]] std::string band(const char* kind, int from, int to) const {
    const int width = std::max(to - from, 2);
    return text("<path class=\"", kind, "\" stroke-width=\"", width, "\" d=\"M", from + width / 2,
                width % 2 ? ".5 " : " ", plot_top, 'V', top_of(lanes_.size()), '"');
  }

  void draw_epochs() {
    svg_ += text("<g stroke-dasharray=\"", lane_height, ' ', lane_pitch - lane_height, "\">");
    std::vector<std::pair<int, int>> starts;
    for (const Timeline::Sighting& sighting : timeline_.epochs) {
      starts.emplace_back(starts.empty() ? plot_left : x_of(sighting.at_ms), sighting.epoch);
    }
    for (std::size_t index = 0; index < starts.size(); ++index) {
      const int end = index + 1 < starts.size() ? starts[index + 1].first : plot_left + plot_width;
      svg_ += band(index % 2 == 0 ? "even" : "odd", starts[index].first, end) + "/>";
    }
    svg_ += "</g>";
    label(plot_left - 6, plot_top - 4, "end", "epoch");
    int free_from = 0;
    for (const auto& [x, epoch] : starts) {
      const int end = x + letter_width * static_cast<int>(text(epoch).size());
      if (x < free_from || end > plot_left + plot_width + 6) continue;
      label(x, plot_top - 4, "start", text(epoch));
      free_from = end + 2 * letter_width;
    }
  }

  void draw_recovery(const Timeline::Fault& fault) {
    svg_ += text(band(fault.recovered ? "recovery" : "stuck", x_of(fault.at_ms), x_of(fault.at_ms + fault.recovery_ms)),
                 " stroke-dasharray=\"", lane_height, ' ', lane_pitch - lane_height, "\"><title>",
                 fault.recovered ? text("recovered to epoch ", fault.epoch, " in ") : "not recovered after ",
                 rounded_time(fault.recovery_ms), "</title></path>");
  }

  /// Those that have room between the two ends of the time axis.
  void label_recoveries(int free_from, int y) {
    for (const Timeline::Fault& fault : faults_) {
      const std::string words = text("back to epoch ", fault.epoch, " in ", rounded_time(fault.recovery_ms));
      const int width = letter_width * static_cast<int>(words.size());
      const int x = std::min(x_of(fault.at_ms), plot_left + plot_width - 7 * letter_width - width);
      if (!fault.recovered || x < free_from) continue;
      label(x, y, "start", words);
      free_from = x + width;
    }
  }

  void draw_marks(const Timeline::Fault& fault, std::size_t lane) {
    const int middle = top_of(lane) + lane_height / 2;
    if (fault.recovered && std::ranges::binary_search(fault.restarted, lanes_[lane])) {
      svg_ +=
          text(R"(<path class="born" d="M)", x_of(fault.at_ms + fault.recovery_ms), ' ', middle, "m0-5 7 5-7 5z\"/>");
    }
    if (std::ranges::binary_search(fault.died, lanes_[lane])) {
      svg_ += text(R"(<path class="died" d="M)", x_of(fault.at_ms), ' ', middle, "m-4-4 8 8m0-8-8 8\"/>");
    }
  }

  const Timeline& timeline_;
  std::span<const Timeline::Fault> faults_;
  int ranks_;
  std::vector<int> lanes_;
  std::string svg_;
};

}  // namespace

std::string draw_timeline(const Timeline& timeline, int ranks) {
  return timeline.elapsed_ms > 0 ? Chart(timeline, ranks).draw() : "";
}

}  // namespace encore::suite
