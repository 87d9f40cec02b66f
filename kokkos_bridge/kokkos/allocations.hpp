// The process's live Kokkos allocations, learnt from the Tools callbacks. The bridge holds no view between its calls:
// it remembers addresses, and asks here whether they are still good. Any thread may allocate.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "spaces.hpp"
#include "words.hpp"

namespace encore::kokkos::detail {

/// Numbers the allocations in the order of their making, from 1. Unlike an address it is never used again.
using Serial = std::uint64_t;

inline constexpr std::size_t longest_label = 119;  // what Kokkos 3 keeps of one

struct Allocation {
  Serial serial = 0;
  std::string label;
  std::string space_name;
  const Record* record = nullptr;  // null until looked up, and for memory that is no view's
  const Space* space = nullptr;    // null until looked up
  bool transient = false;
  std::optional<std::string> element_type = {};  // once looked up
  std::size_t element_bytes = 0;                 // 0 if the type's name does not tell

  // Of this pass through the resilient loop:
  std::int64_t loop = -1;  // the last in which a region held it
  bool needed = false;     // it was not transient then

  // Of all passes:
  bool held_state = false;                         // a region has held it, and not as transient
  std::optional<std::uint64_t> first_digest = {};  // from before any region could change it
};

class Allocations {
 public:
  /// Never destroyed, since views may outlive any static object.
  [[gnu::visibility("default")]] static Allocations& instance() {
    static auto* const allocations = new Allocations;
    return *allocations;
  }

  /// Puts our callbacks in front of a tool's. True if they were not there, and so all that we knew is void.
  bool watch() {
    namespace tools = Kokkos::Tools::Experimental;
    const auto current = tools::get_callbacks();
    if (current.allocate_data == on_allocate_ && current.deallocate_data == on_deallocate_) return false;
    if (current.allocate_data != nullptr && current.allocate_data != on_allocate_) {
      tool_allocate_ = current.allocate_data;
    }
    if (current.deallocate_data != nullptr && current.deallocate_data != on_deallocate_) {
      tool_deallocate_ = current.deallocate_data;
    }
    const std::lock_guard lock(mutex_);
    by_header_.clear();
    by_record_.clear();
    ++losses_;
    missed_some_ = Kokkos::is_initialized();
    ++lapses_;
    tools::set_allocate_data_callback(on_allocate_);
    tools::set_deallocate_data_callback(on_deallocate_);
    return true;
  }

  /// Whether views may be alive that were made while a tool had displaced our callbacks.
  bool missed_some() const { return missed_some_; }
  void declare_none_missed() { missed_some_ = false; }
  /// While this stays the same, so does every Allocation's address.
  std::uint64_t losses() const { return losses_.load(); }
  int lapses() const { return lapses_; }
  Serial newest() const { return newest_.load(std::memory_order_relaxed); }

  /// The allocation of a record that is known to be alive.
  Allocation& adopt(const Record& record) {
    const std::lock_guard lock(mutex_);
    if (const auto found = by_record_.find(&record); found != by_record_.end()) return *found->second;
    auto found = by_header_.find(record.head());
    if (found == by_header_.end()) {
      if (!missed_some_) {
        throw Error("Kokkos Tools never reported the allocation of view " + in_quotes(record.get_label()) +
                    ": it is older than watch_allocations(), or its memory space reports nothing. Bind it with "
                    "encore::kokkos::protect and capture it by reference");
      }
      found = by_header_.emplace(record.head(), describe(record.get_label(), "")).first;
    }
    link(found->second, record);
    return found->second;
  }

  /// The allocation of a record that was seen when newest() gave `seen`, or null if it has been freed since.
  Allocation* find(const Record* record, Serial seen) {
    const std::lock_guard lock(mutex_);
    auto found = by_record_.find(record);
    if (found == by_record_.end() && searched_ < seen) {
      link_all();
      found = by_record_.find(record);
    }
    return found != by_record_.end() && found->second->serial <= seen ? found->second : nullptr;
  }

  /// Calls `visit(Allocation&)` for each live view, which no thread can free meanwhile.
  template <typename Visit>
  void for_each_view(const Visit& visit) {
    const std::lock_guard lock(mutex_);
    if (searched_ < newest()) link_all();
    for (const auto& [record, allocation] : by_record_) visit(*allocation);
  }

 private:
  Allocation describe(std::string_view label, const char* space_name) {
    return {++newest_, std::string(label.substr(0, longest_label)), space_name};
  }

  void link(Allocation& allocation, const Record& record) {
    allocation.record = &record;
    by_record_[&record] = &allocation;
  }

  // A view's memory begins with its record's address, and the record holds the memory's, after its virtual table.
  // Kokkos writes both after the callback, and memory from a space's own allocate() has neither.
  void link_all() {
    searched_ = newest();
    Probe probe;
    for (auto& entry : by_header_) {
      Allocation& allocation = entry.second;
      if (allocation.record != nullptr) continue;
      const Space* home = find_space([&](const Space& each) { return each.name == allocation.space_name; });
      Word record = 0;
      Word header = 0;
      if (home != nullptr && !home->host_can_access) {
        home->copy_to_host(&record, entry.first, sizeof record);
      } else if (!probe.read(word_of(entry.first), record)) {
        continue;
      }
      if (!probe.read(record + sizeof(Word), header) || header != word_of(entry.first)) continue;
      const auto& candidate = *reinterpret_cast<const Record*>(record);
      if (candidate.use_count() > 0) link(allocation, candidate);
    }
  }

  void forget(const void* header) {
    const auto found = by_header_.find(header);
    if (found == by_header_.end()) return;
    const auto linked = by_record_.find(found->second.record);
    if (linked != by_record_.end() && linked->second == &found->second) by_record_.erase(linked);
    by_header_.erase(found);
    ++losses_;
  }

  using Callback = void (*)(Kokkos::Tools::SpaceHandle, const char*, const void*, std::uint64_t);

  template <bool Allocating>
  static void on_event(Kokkos::Tools::SpaceHandle handle, const char* label, const void* header, std::uint64_t bytes) {
    thread_local bool inside = false;  // a tool that came after us may pass the event back
    if (inside) return;
    Allocations& self = instance();
    {
      const std::lock_guard lock(self.mutex_);
      self.forget(header);
      if (Allocating) self.by_header_.emplace(header, self.describe(label, handle.name));
    }
    if (const Callback tool = Allocating ? self.tool_allocate_ : self.tool_deallocate_) {
      inside = true;
      tool(handle, label, header, bytes);
      inside = false;
    }
  }

  // Kept here since each shared library may have its own copy of the functions.
  const Callback on_allocate_ = &on_event<true>;
  const Callback on_deallocate_ = &on_event<false>;
  Callback tool_allocate_ = nullptr;
  Callback tool_deallocate_ = nullptr;
  std::recursive_mutex mutex_;  // a copy from a device may allocate
  std::unordered_map<const void*, Allocation> by_header_;
  std::unordered_map<const Record*, Allocation*> by_record_;
  std::atomic<Serial> newest_{0};
  std::atomic<std::uint64_t> losses_{0};
  Serial searched_ = 0;
  int lapses_ = 0;
  bool missed_some_ = false;
};

inline Allocations& allocations() { return Allocations::instance(); }

/// Before main, so that no view is missed.
inline const bool watching_from_the_start = allocations().watch();

inline constexpr const char* tool_advice =
    "a Kokkos tool is loaded, which hid the first allocations: call encore::kokkos::watch_allocations() right after "
    "Kokkos::initialize";

inline const Space& space_of(Allocation& allocation) {
  if (allocation.space == nullptr) {
    allocation.space = find_space([&](const Space& each) { return each.owns(*allocation.record); });
  }
  if (allocation.space == nullptr) {
    throw Error("view " + in_quotes(allocation.label) + " is in a memory space that is not one of Kokkos's own: " +
                "pass one view of that space to encore::kokkos::also");
  }
  return *allocation.space;
}

}  // namespace encore::kokkos::detail
