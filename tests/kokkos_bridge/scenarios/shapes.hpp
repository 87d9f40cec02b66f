// Layouts, ranks and memory spaces, each both captured and bound.
#pragma once

#include <utility>

#include "stage.hpp"

namespace scenarios {

using Host = Kokkos::HostSpace;

// Until Kokkos 4.3 there is a space that needs no device, and that the host must reach through deep_copy.
#if KOKKOS_VERSION < 40300
struct FarName {
  static constexpr const char* get_name() { return "Far"; }
};
using Far = Kokkos::Experimental::LogicalMemorySpace<Host, Kokkos::DefaultHostExecutionSpace, FarName,
                                                     Kokkos::Experimental::LogicalSpaceSharesAccess::no_shared_access>;
static_assert(!ek::detail::host_can_access<Far>);
#else
using Far = Host;
#endif

/// Calls `visit(element&)` in an order that no layout changes. All the spaces here are in truth the host's.
template <typename View, typename Visit>
void for_each_element(const View& view, const Visit& visit) {
  constexpr std::size_t dimensions = View::traits::dimension::rank;
  for (std::size_t k = 0; view.data() != nullptr && k < view.size(); ++k) {
    std::size_t offset = 0;
    if constexpr (dimensions > 0) {
      for (std::size_t r = 0, rest = k; r < dimensions; rest /= view.extent(r++)) {
        offset += rest % view.extent(r) * view.stride(r);
      }
    }
    visit(view.data()[offset]);
  }
}

struct Menagerie {
  Kokkos::View<int, Host> scalar{"scalar"};
  Kokkos::View<char*, Host> odd{"odd", 5}, none{"none", 0};
  Kokkos::View<short** [2], Kokkos::LayoutLeft, Host> left { "left", 3, 5 };
  Kokkos::View<Number********, Kokkos::LayoutRight, Host> deep{"deep", 2, 1, 2, 1, 1, 3, 1, 2};
  Kokkos::View<int**, Kokkos::LayoutStride, Host> gaps{"gaps", Kokkos::LayoutStride(3, 2, 4, 9)};
  Kokkos::View<int**, Kokkos::LayoutStride, Far> far{"far", Kokkos::LayoutStride(3, 10, 4, 2)};
  Kokkos::View<char*, Far> far_whole{"far whole", 11};

  template <typename Self, typename Visit>
  static void for_each_view(Self& self, const Visit& visit) {
    visit(self.scalar), visit(self.odd), visit(self.none), visit(self.left), visit(self.deep), visit(self.gaps);
    visit(self.far), visit(self.far_whole);
  }

  void step() const {
    Number state = tick(scalar());
    for_each_view(*this, [&](const auto& view) {
      for_each_element(view, [&](auto& element) { element = (state = mix(state, element)) % 100; });
    });
  }
};

inline void shapes() {
  Menagerie all;
  if (variant == "captured") {
    for (int i = ek::first_iteration("step"); i < 3; ++i) {
      ek::checkpoint(
          "step", i, [=] { all.step(); }, ek::also(all.far_whole));  // which makes its space known
    }
  } else {
    int count = 0;
    Menagerie::for_each_view(all, [&](auto& view) {
      ek::protect("view " + std::to_string(++count), view);
      if (variant == "reallocated" && ek::latest_version("step") >= 0) view = {};
    });
    for (int i = ek::first_iteration("step"); i < 3; ++i) ek::checkpoint("step", i, [&] { all.step(); });
  }
  Menagerie::for_each_view(all,
                           [](const auto& view) { for_each_element(view, [](auto element) { report(element); }); });
}

inline const bool shapes_added = add("shapes", shapes);

}  // namespace scenarios
