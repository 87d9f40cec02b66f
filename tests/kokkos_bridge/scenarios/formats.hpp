// The bridge's stored forms, written to files and read from them.
#pragma once

#include <fstream>
#include <iterator>
#include <utility>

#include "stage.hpp"

namespace scenarios {

inline const std::map<std::string, std::string> sample_files = {{"kokkos/.cursor", "record"},
                                                                {"kokkos/u", "u"},
                                                                {"kokkos/next", "next"},
                                                                {"kokkos/step/also", "also"},
                                                                {"grid", "grid"}};

/// Commits the folder's files as regions, and rolls back to them.
inline void plant() {
  std::map<std::string, std::string> contents;
  for (const auto& [name, file] : sample_files) {
    std::ifstream stream(in_folder(file), std::ios::binary);
    contents[name].assign(std::istreambuf_iterator<char>(stream), {});
    encore::protect(name, contents[name]);
  }
  encore::checkpoint();
  MPIX_Checkpoint_read();
}

inline void sample() {
  int epoch = 0;
  MPIX_Get_fault_epoch(&epoch);
  if (variant == "read" && epoch == 0) plant();
  Vector u("u", 2), next("next", 2);
  Kokkos::View<short**, Kokkos::LayoutLeft, Kokkos::HostSpace> grid;
  int total = 0;
  ek::protect("grid", grid);
  for (int i = ek::first_iteration("step"); i < 2; ++i) {
    const auto advance = [=, &grid, &total] {
      next(0) = u(0) + 10, next(1) = u(1) + 100, total += 7;
      Kokkos::resize(grid, 2, 3);
      grid(1, 0) += 21;
      note("ran", std::to_string(i));
    };
    ek::checkpoint("step", i, advance, ek::also(total));
    std::swap(u, next);
  }
  for (const Number value : {u(0), u(1), next(0), Number(total), Number(grid.size()), Number(grid(1, 0))}) {
    note("value", std::to_string(value));
  }
  if (variant != "write") return;
  for (const auto& [name, file] : sample_files) std::ofstream(in_folder(file)) << ek::detail::saved(name);
}

inline const bool formats_added = add("sample", sample);

}  // namespace scenarios
