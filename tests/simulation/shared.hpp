// Stands in for std::atomic in the copies of the real code, so that a real function can be run one access at a time.
//
// Each step calls the function again from its start. Accesses that were made before are answered from a journal, the
// next one takes effect, and those after it do not. So a half-finished call is a few bytes that can be copied.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "support/error.hpp"

namespace encore::simulation {

/// 64 bits whose halves are both small, as all are in a short job. It keeps a job's state small.
class Word {
 public:
  Word() = default;
  explicit Word(std::uint64_t bits)
      : low_(static_cast<std::int8_t>(bits)), high_(static_cast<std::int8_t>(bits >> 32)) {
    invariant(this->bits() == bits, "a simulated word holds two numbers below 128");
  }
  [[nodiscard]] std::uint64_t bits() const { return widen(high_) << 32 | widen(low_); }
  friend bool operator==(Word, Word) = default;

 private:
  static std::uint64_t widen(std::int64_t half) { return static_cast<std::uint32_t>(half); }

  std::int8_t low_ = 0;
  std::int8_t high_ = 0;
};

/// A queue with no pointers, whose unused room is always zeroes.
template <typename Item, std::size_t capacity>
class Queue {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  const Item& operator[](std::size_t index) const { return items_[index]; }

  void push(Item item) {
    invariant(size_ < capacity, "a simulated queue has room");
    items_[size_++] = item;
  }

  Item pop() {
    const Item first = items_[0];
    std::shift_left(items_.begin(), items_.end(), 1);
    items_[--size_] = {};
    return first;
  }

  void truncate(std::size_t size) {
    while (size_ > size) items_[--size_] = {};
  }

 private:
  std::array<Item, capacity> items_{};
  std::uint8_t size_ = 0;
};

/// What each access of an unfinished call has found.
using Journal = Queue<Word, 13>;

/// While one lives, accesses to shared words make up a single step of the call that `journal` belongs to.
class Stepper {
 public:
  /// Nobody else writes `own`, so loads from there need no step of their own.
  explicit Stepper(Journal& journal, std::span<const std::byte> own = {}) : journal_(journal), own_(own) {
    current_ = this;
  }
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  ~Stepper() { current_ = nullptr; }

  /// Whether every access so far has taken effect.
  [[nodiscard]] bool has_caught_up() const { return !is_ahead_; }
  [[nodiscard]] std::size_t accesses() const { return position_; }
  /// No further access takes effect.
  void mute() { is_ahead_ = true; }

  /// Replaces the word by `change` of it, and returns what it was. With no Stepper, that happens at once.
  template <typename Change>
  static Word access(Word& word, bool is_load, Change change) {
    if (Stepper* const self = current_) {
      if (self->position_ < self->journal_.size()) return self->journal_[self->position_++];
      if (!(is_load && self->owns(word)) && std::exchange(self->has_stepped_, true)) self->is_ahead_ = true;
      if (self->is_ahead_) return word;
      self->journal_.push(word);
      ++self->position_;
    }
    return std::exchange(word, change(word));
  }

 private:
  [[nodiscard]] bool owns(const Word& word) const {
    return reinterpret_cast<std::uintptr_t>(&word) - reinterpret_cast<std::uintptr_t>(own_.data()) < own_.size();
  }

  static inline Stepper* current_ = nullptr;
  Journal& journal_;
  std::span<const std::byte> own_;
  std::size_t position_ = 0;
  bool has_stepped_ = false;
  bool is_ahead_ = false;
};

/// Takes one step of `call`, and returns whether that was its last. Only then do the call's results count.
template <typename Call>
bool step_through(Journal& journal, Call call, std::span<const std::byte> own = {}) {
  const Stepper stepper(journal, own);
  call();
  if (stepper.has_caught_up()) journal = {};
  return stepper.has_caught_up();
}

/// Every access is sequentially consistent, whatever order it asks for.
template <typename Value>
class Shared {
 public:
  Shared() = default;
  explicit Shared(Value value) : word_(pack(value)) {}

  [[nodiscard]] Value load(std::memory_order = {}) const {
    return unpack(Stepper::access(word_, true, [](Word old) { return old; }));
  }
  void store(Value value, std::memory_order = {}) {
    Stepper::access(word_, false, [value](Word) { return pack(value); });
  }
  Value fetch_add(Value amount, std::memory_order = {}) {
    return unpack(Stepper::access(word_, false, [amount](Word old) { return pack(unpack(old) + amount); }));
  }
  bool compare_exchange_strong(Value& expected, Value desired) {
    const Word found =
        Stepper::access(word_, false, [&](Word old) { return unpack(old) == expected ? pack(desired) : old; });
    return std::exchange(expected, unpack(found)) == unpack(found);
  }

  operator Value() const { return load(); }
  Shared& operator=(Value value) {
    store(value);
    return *this;
  }

 private:
  static Word pack(Value value) { return Word(static_cast<std::uint64_t>(value)); }
  static Value unpack(Word word) { return static_cast<Value>(word.bits()); }

  mutable Word word_;
};

}  // namespace encore::simulation
