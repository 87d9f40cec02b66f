// What becomes of the final field: a checksum and a picture. Both are collective.
#pragma once

#include <mpi.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <string>
#include <system_error>
#include <vector>

#include "../common/checksum.hpp"
#include "../common/command_line.hpp"
#include "plate.hpp"

namespace heat {

inline std::uint64_t checksum(const Block& block, const Field& field) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), field);
  example::Checksum sum;
  for (int i = 1; i <= block.rows; ++i) {
    for (int j = 1; j <= block.columns; ++j) {
      sum.add(std::uint64_t(block.first_row + i - 1) * block.cells + block.first_column + j - 1, host(i, j));
    }
  }
  return sum.total();
}

/// Gives rank 0 the rise in temperature at `pixels` by `pixels` evenly spread cells.
inline std::vector<double> sample(const Block& block, const Field& field, int pixels) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), field);
  std::vector<double> mine(pixels * pixels), all(pixels * pixels);
  for (int pixel = 0; pixel < pixels * pixels; ++pixel) {
    const int i = pixel / pixels * block.cells / pixels - block.first_row + 1;
    const int j = pixel % pixels * block.cells / pixels - block.first_column + 1;
    if (i >= 1 && i <= block.rows && j >= 1 && j <= block.columns) mine[pixel] = std::max(host(i, j) - ambient, 0.0);
  }
  MPI_Reduce(mine.data(), all.data(), pixels * pixels, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
  return all;
}

/// Red, green and blue for a `level` from 0 to 1: black, then violet, red, orange, yellow and white.
inline std::string glow(double level) {
  constexpr int stops[6][3] = {{4, 2, 16},     {70, 14, 110},  {190, 45, 80},
                               {245, 125, 25}, {252, 215, 70}, {255, 255, 235}};
  const int below = std::min(int(level * 5), 4);
  std::string colour;
  for (int part = 0; part < 3; ++part) {
    colour +=
        char(std::lround(stops[below][part] + (level * 5 - below) * (stops[below + 1][part] - stops[below][part])));
  }
  return colour;
}

/// Writes a binary PPM file of at most 1,024 pixels a side.
inline void write_picture(const Block& block, const Field& field, const std::string& path) {
  const int pixels = std::min(block.cells, 1024);
  const std::vector<double> rises = sample(block, field, pixels);
  if (example::rank() != 0) return;
  const double hottest = *std::max_element(rises.begin(), rises.end());
  std::ofstream file(path, std::ios::binary);
  file << "P6\n" << pixels << ' ' << pixels << "\n255\n";
  for (const double rise : rises) file << glow(hottest > 0 ? std::sqrt(rise / hottest) : 0);
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write '" + path + "'");
}

}  // namespace heat
