// A scratch copy of an object whose type we do not know, made with or without counting references to its views.
#pragma once

#include <algorithm>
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

/// The views that the hook has reported during the current copy, as first and last address.
using ConstantViews = std::vector<std::pair<Word, Word>>;
[[gnu::visibility("default")]] inline thread_local ConstantViews* constant_views = nullptr;

class Copy {
 public:
  enum class Counting { on, off };
  enum class Padding { same, spoilt };

  Copy(const Object& object, Counting counting, std::vector<char>& storage, Padding padding = Padding::same)
      : destroy_(object.destroy) {
    if (storage.size() < object.bytes + object.alignment) storage.resize(object.bytes + object.alignment);
    address_ = storage.data() + (-word_of(storage.data()) & (object.alignment - 1));
    std::memcpy(address_, object.address, object.bytes);  // so that padding compares equal
    if (padding == Padding::spoilt) std::memset(address_, 0xaa, object.bytes);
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

}  // namespace encore::kokkos::detail
