// What also() and transient() return, and how a region takes it in.
#pragma once

#include <iterator>
#include <type_traits>
#include <utility>

#include "bridge.hpp"

namespace encore::kokkos::detail {

template <typename T>
inline constexpr bool is_view = Kokkos::is_view<std::remove_const_t<T>>::value;

template <typename T, typename = void>
inline constexpr bool is_range = false;
template <typename T>
inline constexpr bool is_range<T, std::void_t<decltype(std::begin(std::declval<T&>()))>> = true;

template <typename T>
using ElementOf = std::remove_pointer_t<decltype(std::data(std::declval<T&>()))>;

template <typename T, typename = void>
inline constexpr bool is_plain_sequence = false;
template <typename T>
inline constexpr bool is_plain_sequence<T, std::enable_if_t<is_range<T> && is_plain<ElementOf<T>>>> = true;

template <typename T, typename = void>
inline constexpr bool is_resizable = false;
template <typename T>
inline constexpr bool is_resizable<T, std::void_t<decltype(std::declval<T&>().resize(0))>> = true;

template <typename T>
inline constexpr bool is_map_entry = false;
template <typename Key, typename Value>
inline constexpr bool is_map_entry<std::pair<const Key, Value>> = true;

template <typename View>
void add_view(Region& region, const View& view) {
  static_assert(is_plain<typename View::non_const_value_type>,
                "a saved view's elements must be trivially copyable and no pointers or views");
  space<typename View::memory_space>();
  if (const Record* record = record_of(view)) {
    Sighting sighting = {record, word_of(view.data()), false};
    for (std::size_t r = 0; r != View::traits::dimension::rank; ++r) sighting.following[r] = view.extent(r);
    region.add_view(sighting);
  } else if (view.data() != nullptr || View::memory_traits::is_unmanaged) {
    region.extras.emplace_back().array = array_of(view);
  }
}

template <typename Sequence>
Array sequence_array(void* address, const std::size_t* new_count) {
  auto& sequence = *static_cast<Sequence*>(address);
  if constexpr (is_resizable<Sequence>) {
    if (new_count != nullptr) sequence.resize(*new_count);
  }
  return host_array(std::data(sequence), std::size(sequence), sizeof(ElementOf<Sequence>));
}

template <typename T>
void add_item(Region& region, T& item) {
  static_assert(!std::is_pointer_v<T>, "also() takes the data, not a pointer to it");
  if constexpr (is_view<T>) {
    add_view(region, item);
  } else if constexpr (is_plain_sequence<T>) {
    static_assert(!std::is_const_v<ElementOf<T>>, "also() must be able to write what it restores");
    Extra& extra = region.extras.emplace_back();
    extra.array = host_array(std::data(item), std::size(item), sizeof(ElementOf<T>));
    if constexpr (is_resizable<T>) {
      extra.container = &item;
      extra.resized = &sequence_array<T>;
    }
  } else if constexpr (is_range<T>) {
    for (auto& each : item) add_item(region, each);
  } else if constexpr (is_map_entry<std::remove_const_t<T>>) {
    add_item(region, item.second);
  } else if constexpr (is_plain<T>) {
    static_assert(!std::is_const_v<T>, "also() must be able to write what it restores");
    region.add_value(item);
  } else {
    region.add_views_in(object_of(item));
  }
}

/// Calls `visit(const Record*)` for each view in `item`, and notes the unmanaged ones as transient.
template <typename T, typename Visit>
void for_each_record(const T& item, const Visit& visit) {
  if constexpr (is_view<T>) {
    if (const Record* record = record_of(item)) return visit(record);
    if (item.data() != nullptr) transient_addresses().insert(word_of(item.data()));
  } else if constexpr (is_range<const T>) {
    for (const auto& each : item) for_each_record(each, visit);
  } else if constexpr (is_map_entry<T>) {
    for_each_record(item.second, visit);
  } else {
    static_assert(!is_plain<T>, "transient() takes a view, or something that holds views");
    std::vector<Sighting> found;
    Anatomy anatomy;
    anatomy.search(object_of(item), found);
    transient_addresses().insert(anatomy.unmanaged().begin(), anatomy.unmanaged().end());
    for (const Sighting& sighting : found) visit(sighting.record);
  }
}

/// An option refers to the program's variable, and reads it when the region ends. `Item` is a reference, or the type of
/// a temporary.
template <typename Item>
class Option {
 public:
  explicit Option(Item&& item) : item_(std::forward<Item>(item)) {}
  Option(const Option&) = delete;
  Option& operator=(const Option&) = delete;

  void take() const { taken_ = true; }

 protected:
  Item item_;
  mutable bool taken_ = false;
};

template <typename Item>
struct Also : Option<Item> {
  using Option<Item>::Option;
  ~Also() {
    if (this->taken_ || std::uncaught_exceptions() != 0) return;
    bridge().misuse = "an also() stands by itself, and saves nothing. Pass it to checkpoint(), after the lambda";
  }

  void apply(Region& region) const { add_item(region, const_cast<Item&>(this->item_)); }
};

template <typename Item>
struct Transient : Option<Item> {
  using Option<Item>::Option;
  ~Transient() {
    if (this->taken_ || std::uncaught_exceptions() != 0) return;
    allocations().watch();
    // What cannot be marked is saved, or refused with its reason by the region that holds it.
    error_text(
        [&] { for_each_record(this->item_, [](const Record* r) { allocations().adopt(*r).transient = true; }); });
  }

  void apply(Region& region) const {
    for_each_record(this->item_, [&](const Record* record) { region.add_transient(record); });
  }
};

template <typename T>
inline constexpr bool is_transient = false;
template <typename Item>
inline constexpr bool is_transient<Transient<Item>> = true;

template <typename T>
inline constexpr bool is_filter = !is_transient<T>;
template <typename Item>
inline constexpr bool is_filter<Also<Item>> = false;

}  // namespace encore::kokkos::detail
