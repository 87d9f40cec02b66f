// Whether a view's elements can be saved as bytes. Of a captured view we have only the name of its record's type.
#pragma once

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string>
#include <type_traits>
#include <typeinfo>

#include "allocations.hpp"

namespace encore::kokkos::detail {

/// Wider than "trivially copyable", which a pair or a complex number may fail by its assignment operators alone.
template <typename T>
inline constexpr bool is_plain = std::is_trivially_copy_constructible_v<T>&& std::is_trivially_destructible_v<T> &&
                                 !std::is_pointer_v<T> && !Kokkos::is_view<T>::value;

/// The second argument of the template that constructs and destroys the elements; empty if there is none.
inline std::string element_type(const Record& record) {
  const std::unique_ptr<char, void (*)(void*)> demangled(
      abi::__cxa_demangle(typeid(record).name(), nullptr, nullptr, nullptr), &std::free);
  const std::string name = demangled ? demangled.get() : "";
  std::string type;
  int depth = 0;
  int argument = 0;
  for (std::size_t i = name.find("ViewValueFunctor"); i < name.size(); ++i) {
    if (name[i] == '>' && --depth == 0) break;
    if (name[i] == ',' && depth == 1) {
      ++argument;
    } else if (argument == 1) {
      type += name[i];
    }
    if (name[i] == '<') ++depth;
  }
  type.erase(0, type.find_first_not_of(' '));
  type.erase(type.find_last_not_of(' ') + 1);
  return type;
}

inline bool holds_addresses(const std::string& type) {
  if (type.empty()) return false;
  if (type.back() == '*' || type.find("Kokkos::View<") != std::string::npos) return true;
  const auto owners = {"basic_string<", "vector<", "deque<", "list<", "map<", "set<", "_ptr<"};
  return type.rfind("std::", 0) == 0 && std::any_of(owners.begin(), owners.end(), [&](const char* owner) {
           return type.find(owner) != std::string::npos;
         });
}

inline void require_plain_elements(Allocation& allocation) {
  if (allocation.has_plain_elements) return;
  if (const std::string type = element_type(*allocation.record); holds_addresses(type)) {
    throw Error("the elements of view " + in_quotes(allocation.label) + " (" + type +
                ") hold addresses, which mean nothing in another process. Make it transient, and pass what they " +
                "point to to encore::kokkos::also");
  }
  allocation.has_plain_elements = true;
}

}  // namespace encore::kokkos::detail
