// Finds the first place at which a run's output or files differ from those without faults.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/mpirun/suite/patterns.hpp"

namespace encore::suite {

struct Difference {
  std::string place;                    // "rank 2, line 17"
  std::optional<std::string> expected;  // a line, or the part of it that matters; nothing past the end
  std::optional<std::string> got;
};

/// Each rank's lines, from the stdout of --tag-output.
std::vector<std::string> split_by_rank(std::string_view tagged, std::size_t ranks);

/// Without their ends.
std::vector<std::string_view> lines_of(std::string_view printed);

std::optional<Difference> compare_output(int rank, std::string_view expected, std::string_view got,
                                         const Patterns& ignored);

/// Whether `got` is `expected` with some of its lines left out.
bool only_lacks_lines(std::string_view expected, std::string_view got, const Patterns& ignored);

/// What a resumed rank must print of the fault-free lines: its prologue, and then all from some place on.
struct Resumption {
  std::size_t prologue_lines;
  std::size_t latest_start;  // a line's index
};

std::optional<Difference> compare_resumed_output(int rank, std::string_view expected, std::string_view got,
                                                 const Patterns& ignored, Resumption resumption);

/// `name` is for the place.
std::optional<Difference> compare_files(const std::string& name, const std::string& expected, const std::string& got);

}  // namespace encore::suite
