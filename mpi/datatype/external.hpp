// A datatype as a sequence of predefined ones, and its data in the standard's portable form, external32.
#pragma once

#include <cstdint>
#include <span>

#include "mpi/datatype/buffer.hpp"

namespace encore::mpi {

/// The length in the packed stream of the first `elements` basic elements.
std::int64_t bytes_of_elements(const Datatype& type, std::int64_t elements);

std::int64_t external_bytes(const Datatype& type, std::int64_t count);
/// Each takes exactly external_bytes(). An integer that is narrower there loses its high bytes.
void pack_external(const Buffer& from, std::span<std::byte> to);
void unpack_external(const Buffer& to, std::span<const std::byte> from);

}  // namespace encore::mpi
