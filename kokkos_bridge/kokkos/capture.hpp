// Finds the views inside an object whose members we cannot name, such as a lambda, in the order of their places.
//
// A view begins with its record's address. While reference counting is switched off, as Kokkos does for each kernel's
// functor, a copy gets that address with its lowest bit set. So we copy the object in that way, and compare the two.
// This touches no count, and other threads cannot disturb it.
#pragma once

#include <memory>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

#include "spaces.hpp"
#include "words.hpp"

namespace encore::kokkos::detail {

/// An object without its type.
struct Object {
  const void* address;
  std::size_t bytes;
  std::size_t alignment;
  void (*copy)(void* to, const void* from);
  void (*destroy)(void* object);
};

template <typename T>
Object object_of(const T& object) {
  static_assert(std::is_copy_constructible_v<T>,
                "views are found by copying what holds them: capture what cannot be copied by reference");
  return {std::addressof(object), sizeof(T), alignof(T),
          [](void* to, const void* from) { new (to) T(*static_cast<const T*>(from)); },
          [](void* copy) { static_cast<T*>(copy)->~T(); }};
}

/// A view as it was found, beginning with its first two words. The addresses may have gone bad since.
struct Sighting {
  const Record* record;
  Word data;
  bool constant;  // it is of const elements and has the hook TransientIfConst
};

/// The views that the hook has reported during the current copy, as first and last address.
using ConstantViews = std::vector<std::pair<Word, Word>>;
[[gnu::visibility("default")]] inline thread_local ConstantViews* constant_views = nullptr;

class Copy {
 public:
  enum class Counting { on, off };

  Copy(const Object& object, Counting counting, std::vector<char>& storage) : destroy_(object.destroy) {
    if (storage.size() < object.bytes + object.alignment) storage.resize(object.bytes + object.alignment);
    address_ = storage.data() + (-word_of(storage.data()) & (object.alignment - 1));
    std::memcpy(address_, object.address, object.bytes);  // so that padding compares equal
    asm volatile("" : : "r"(address_) : "memory");
    const Mode mode(counting, constants_);
    object.copy(address_, object.address);
    asm volatile("" : : "r"(address_) : "memory");
  }
  Copy(const Copy&) = delete;
  Copy& operator=(const Copy&) = delete;
  ~Copy() { destroy_(address_); }

  char* address() const { return address_; }

  bool is_constant(const void* view) const {
    return std::any_of(constants_.begin(), constants_.end(), [&](const auto& range) {
      return range.first <= word_of(view) && word_of(view) <= range.second;
    });
  }

 private:
  struct Mode {
    Mode(Counting counting, ConstantViews& constants) {
      if (counting == Counting::off) Record::tracking_disable();
      constant_views = &constants;
    }
    ~Mode() {
      Record::tracking_enable();
      constant_views = nullptr;
    }
  };

  void (*destroy_)(void*);
  char* address_;
  ConstantViews constants_;
};

/// Where the views lie in objects of one type, so that the next such object need not be copied.
class Anatomy {
 public:
  /// Sets `found` to the object's views: first those in its own bytes, and then those in each of its vectors.
  void search(const Object& object, std::vector<Sighting>& found) {
    found.clear();
    blocks_.clear();
    is_opaque_ = false;
    if (object.alignment < alignof(Word)) return;
    const Copy copy(object, Copy::Counting::off, storage_);
    blocks_.push_back({0, 0, object.bytes, static_cast<const char*>(object.address), copy.address(), {}, {}});
    for (std::size_t block = 0; block < blocks_.size(); ++block) compare(block, copy, found);
  }

  /// Updates what search() found, from another object of that type. False if its views may lie elsewhere.
  bool read_again(const void* object, std::vector<Sighting>& found) {
    Sighting* sighting = found.data();
    for (Block& block : blocks_) {
      if (&block == blocks_.data()) {
        block.original = static_cast<const char*>(object);
      } else {
        const char* parent = blocks_[block.parent].original;
        block.original = reinterpret_cast<const char*>(word_at(parent, block.word));
        if (word_at(parent, block.word + 1) - word_of(block.original) != block.bytes) return false;
      }
      const char* memory = block.original;
      for (const auto& [word, value] : block.vacancies) {
        if (word_at(memory, word) != value) return false;
      }
      for (const std::size_t word : block.views) {
        std::memcpy(static_cast<void*>(sighting++), memory + word * sizeof(Word), 2 * sizeof(Word));
      }
    }
    return true;
  }

  /// Whether the object may own memory that the search could not enter.
  bool is_opaque() const { return is_opaque_; }

 private:
  static constexpr Word uncounted = 1;

  /// The object's own bytes, or the items of a vector that begins at `word` of block `parent`.
  struct Block {
    std::size_t parent;
    std::size_t word;
    std::size_t bytes;
    const char* original;
    char* copy;
    std::vector<std::size_t> views;
    std::vector<std::pair<std::size_t, Word>> vacancies;  // words that look like an empty view or vector
  };

  void compare(std::size_t index, const Copy& whole, std::vector<Sighting>& found) {
    constexpr std::size_t most_vacancies = 64;
    constexpr std::size_t surely_numbers_bytes = 4096;
    Block block = std::move(blocks_[index]);
    const std::size_t words = block.bytes / sizeof(Word);
    block.views.reserve(std::min<std::size_t>(words / 3, 128));
    for (std::size_t i = 0; i < words; ++i) {
      char* place = block.copy + i * sizeof(Word);
      const Word ours = word_at(block.original, i);
      const Word theirs = word_at(place, 0);
      const bool is_vacant =
          (ours == uncounted && theirs == uncounted) ||
          (theirs == 0 && i > 0 && i + 1 < words && word_at(block.copy, i - 1) == 0 && word_at(place, 1) == 0);
      if (is_vacant && block.vacancies.size() < most_vacancies) block.vacancies.emplace_back(i, ours);
      if (ours == theirs || !could_be_address(ours)) continue;
      if (theirs == (ours | uncounted) && i + 1 < words) {
        found.push_back(
            {reinterpret_cast<const Record*>(ours), word_at(block.original, i + 1), whole.is_constant(place)});
        block.views.push_back(i);
        std::memcpy(place, &uncounted, sizeof uncounted);  // left in freed memory, it might pass for a view later
      } else if (i + 2 < words && is_vector(block.original + i * sizeof(Word), place)) {
        blocks_.push_back({index,
                           i,
                           word_at(block.original, i + 1) - ours,
                           reinterpret_cast<const char*>(ours),
                           reinterpret_cast<char*>(theirs),
                           {},
                           {}});
        i += 2;
      } else if (could_be_address(theirs) && ours - word_of(block.original) != theirs - word_of(block.copy)) {
        is_opaque_ = true;
      }
    }
    if (index > 0 && block.views.empty() && block.bytes > surely_numbers_bytes) block.vacancies.clear();
    blocks_[index] = std::move(block);
  }

  // A std::vector is its begin, end and end of capacity, and a copy has no capacity to spare.
  static bool is_vector(const char* original, const char* copy) {
    const Word begin = word_at(original, 0);
    const Word end = word_at(original, 1);
    const Word copy_begin = word_at(copy, 0);
    const Word copy_end = word_at(copy, 1);
    return could_be_address(copy_begin) && begin < end && end <= word_at(original, 2) &&
           copy_end - copy_begin == end - begin && word_at(copy, 2) == copy_end;
  }

  std::vector<Block> blocks_;
  std::vector<char> storage_;
  bool is_opaque_ = false;
};

}  // namespace encore::kokkos::detail
