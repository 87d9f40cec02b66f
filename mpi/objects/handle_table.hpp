// The numbers by which a program names objects of one kind. The bindings turn them into an interface's handles.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "support/error.hpp"
#include "support/ref.hpp"

namespace encore::mpi {

/// 26 bits: a slot, and above it a count of the slot's uses, by which a freed handle is told from a live one.
/// Slot 0 is the null handle, and predefined objects follow it.
enum class Handle : std::uint32_t { null = 0, invalid = UINT32_MAX };

inline constexpr std::uint32_t handle_slots = 1U << 20;
inline constexpr std::uint32_t handle_values = 1U << 26;

constexpr std::uint32_t slot_of(Handle handle) { return static_cast<std::uint32_t>(handle) % handle_slots; }
constexpr Handle next_use_of(Handle handle) {
  return Handle{(static_cast<std::uint32_t>(handle) + handle_slots) % handle_values};
}

/// How far the program had come when a handle was made.
enum class Origin : std::uint8_t { predefined, prologue, loop };

template <typename T>
class HandleTable {
 public:
  explicit HandleTable(const char* kind) : kind_(kind), entries_(1) {}

  [[nodiscard]] const char* kind() const { return kind_; }

  /// Null for a null, freed or garbage handle.
  [[nodiscard]] T* find(Handle handle) const {
    const std::uint32_t slot = slot_of(handle);
    return slot < entries_.size() && entries_[slot].handle == handle ? entries_[slot].object.get() : nullptr;
  }

  /// Of a live handle.
  [[nodiscard]] Origin origin(Handle handle) const { return entries_[slot_of(handle)].origin; }

  /// Handles added from now on have this origin.
  void enter(Origin origin) { origin_ = origin; }

  Handle add(Ref<T> object) {
    if (!object) return Handle::null;
    Entry& entry = take_entry();
    entry.object = std::move(object);
    entry.origin = origin_;
    return entry.handle;
  }

  /// A live handle of the object, or null. It searches the whole table.
  [[nodiscard]] Handle handle_of(const T& object) const {
    for (const Entry& entry : entries_) {
      if (entry.object.get() == &object) return entry.handle;
    }
    return Handle::null;
  }

  /// Like add(), but gives the object's present handle if it has one, which then needs one more remove().
  Handle add_holder(const Ref<T>& object) {
    const Handle handle = handle_of(*object);
    if (handle == Handle::null) return add(object);
    ++entries_[slot_of(handle)].more_holders;
    return handle;
  }

  /// Frees a live handle; a predefined one stays.
  void remove(Handle handle) {
    Entry& entry = entries_[slot_of(handle)];
    if (entry.origin == Origin::predefined) return;
    if (entry.more_holders > 0) {
      --entry.more_holders;
      return;
    }
    resting_.push_back(slot_of(handle));
    entry.handle = next_use_of(handle);
    entry.object = {};
  }

  void remove_all() {
    for (const Entry& entry : entries_) {
      if (entry.object) remove(entry.handle);
    }
  }

  /// Calls `visit(T&, Origin)` for each live handle.
  template <typename Visit>
  void for_each(Visit visit) const {
    for (const Entry& entry : entries_) {
      if (entry.object) visit(*entry.object, entry.origin);
    }
  }

 private:
  // A slot is used again only behind this many others, and has 64 values, so that a freed value does not come back
  // within 65,536 allocations.
  static constexpr std::size_t least_resting = 1100;

  struct Entry {
    Ref<T> object;
    Handle handle = Handle::null;
    std::uint32_t more_holders = 0;
    Origin origin = Origin::predefined;
  };

  Entry& take_entry() {
    if (resting_.size() > least_resting) {
      const std::uint32_t slot = resting_.front();
      resting_.pop_front();
      return entries_[slot];
    }
    if (entries_.size() == handle_slots) {
      fail(ErrorClass::no_mem, "this process has about a million ", kind_, " handles, which is the limit; free some");
    }
    entries_.push_back({{}, Handle{static_cast<std::uint32_t>(entries_.size())}});
    return entries_.back();
  }

  const char* kind_;
  std::vector<Entry> entries_;
  std::deque<std::uint32_t> resting_;
  Origin origin_ = Origin::predefined;
};

}  // namespace encore::mpi
