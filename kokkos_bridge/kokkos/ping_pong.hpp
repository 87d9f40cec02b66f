// Catches the likeliest misuse of transient(): naming the half of a swapped pair that the region has just computed.
// It compares samples of host views from before and after one run, and objects only to a plain case.
#pragma once

#include <unordered_map>
#include <vector>

#include "region.hpp"

namespace encore::kokkos::detail {

class PingPongCheck {
 public:
  /// Before a run, with the places of the run before.
  void sample(Region& region) {
    region.locate();
    earlier_ = region.places;
    samples_.clear();
    for (const Place& place : earlier_) {
      if (place.allocation != nullptr && is_record_of<Kokkos::HostSpace>(*place.record)) {
        samples_[place.serial] = samples_of(*place.record);
      }
    }
  }

  /// After that run and locate().
  void judge(const Region& region) const {
    for (std::size_t i = 0; i < std::min(earlier_.size(), region.places.size()); ++i) {
      const Place& dropped = region.places[i];
      if (!dropped.transient || dropped.serial == earlier_[i].serial) continue;
      for (const Place& partner : region.places) {
        if (partner.transient || partner.serial != earlier_[i].serial) continue;
        const double written = changed_share(dropped);
        const double partner_written = changed_share(partner);
        if (written > 0.5 && partner_written >= 0 && partner_written < written / 4) {
          region.fail(
              "the transient view is the half of a swapped pair that the region writes, so the result would "
              "be lost. Pass the other half to transient(): the one that the region reads");
        }
      }
    }
  }

 private:
  static std::vector<Word> samples_of(const Record& record) {
    constexpr std::size_t most = 251;  // a prime, so as not to fall in step with rows
    const std::size_t words = record.size() / sizeof(Word);
    const std::size_t count = std::min(words, most);
    std::vector<Word> samples(count);
    for (std::size_t i = 0; i < count; ++i) samples[i] = word_at(record.data(), i * words / count);
    return samples;
  }

  /// Negative if unknown.
  double changed_share(const Place& place) const {
    const auto before = samples_.find(place.serial);
    if (before == samples_.end() || before->second.empty()) return -1;
    const std::vector<Word> after = samples_of(*place.record);
    double changed = 0;
    for (std::size_t i = 0; i < after.size(); ++i) changed += after[i] != before->second[i] ? 1 : 0;
    return changed / after.size();
  }

  std::vector<Place> earlier_;
  std::unordered_map<Serial, std::vector<Word>> samples_;
};

}  // namespace encore::kokkos::detail
