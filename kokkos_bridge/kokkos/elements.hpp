// What a view's elements are, and whether they can be saved as bytes. Of a captured view we have only the name of its
// record's type.
#pragma once

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <map>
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
inline std::string read_element_type(const Record& record) {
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

inline const std::string& element_type(Allocation& allocation) {
  if (allocation.element_type) return *allocation.element_type;
  static const std::map<std::string, std::size_t> sizes = {{"double", 8},
                                                           {"float", 4},
                                                           {"char", 1},
                                                           {"signed char", 1},
                                                           {"unsigned char", 1},
                                                           {"bool", 1},
                                                           {"short", 2},
                                                           {"unsigned short", 2},
                                                           {"int", 4},
                                                           {"unsigned int", 4},
                                                           {"long", 8},
                                                           {"unsigned long", 8},
                                                           {"long long", 8},
                                                           {"unsigned long long", 8},
                                                           {"Kokkos::complex<float>", 8},
                                                           {"Kokkos::complex<double>", 16}};
  const std::string& type = allocation.element_type.emplace(read_element_type(*allocation.record));
  if (const auto size = sizes.find(type); size != sizes.end()) allocation.element_bytes = size->second;
  return type;
}

/// Whether two allocations could have changed places with nothing to show for it.
inline bool are_alike(Allocation& a, Allocation& b) {
  return &a != &b && a.record->size() == b.record->size() && element_type(a) == element_type(b) &&
         a.space_name == b.space_name;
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
  if (const std::string& type = element_type(allocation); holds_addresses(type)) {
    throw Error("the elements of view " + in_quotes(allocation.label) + " (" + type +
                ") hold addresses, which mean nothing in another process. Make it transient, and pass what they " +
                "point to to encore::kokkos::also");
  }
}

}  // namespace encore::kokkos::detail
