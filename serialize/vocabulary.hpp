// The words of the record that its writer and reader share. Released words never change.
#pragma once

#include <array>
#include <string_view>

namespace encore::serialize {

inline constexpr int record_format = 1;

// Each in the order of its enumeration.
inline constexpr std::array<std::string_view, 16> combiner_words{
    "named",          "dup",    "contiguous", "vector", "hvector", "indexed",  "hindexed",    "indexed_block",
    "hindexed_block", "struct", "subarray",   "darray", "resized", "f90_real", "f90_complex", "f90_integer"};
inline constexpr std::array<std::string_view, 3> origin_words{"predefined", "prologue", "loop"};
inline constexpr std::array<std::string_view, 3> error_handler_words{"MPI_ERRORS_ARE_FATAL", "MPI_ERRORS_RETURN",
                                                                     "MPI_ERRORS_ABORT"};

}  // namespace encore::serialize
