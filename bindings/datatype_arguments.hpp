// Checks and conversions of datatypes and of the buffers that they describe.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "bindings/handles.hpp"
#include "mpi/datatype/buffer.hpp"

namespace encore::bindings {

inline mpi::Datatype& committed_type_in(MPI_Datatype c) {
  auto& type = object_in<mpi::Datatype>(c);
  if (!type.is_committed()) [[unlikely]] {
    fail(ErrorClass::type, "the datatype is not committed; call MPI_Type_commit first");
  }
  return type;
}

inline std::byte* buffer_address(const void* address) {
  if (address == MPI_IN_PLACE) [[unlikely]] {
    fail(ErrorClass::buffer, "MPI_IN_PLACE is not allowed for this buffer at this rank");
  }
  return static_cast<std::byte*>(const_cast<void*>(address));
}

inline mpi::Buffer buffer_in(const void* address, std::int64_t count, const mpi::Datatype& type) {
  const mpi::Buffer buffer{buffer_address(address), count, &type};
  // A null address is MPI_BOTTOM, which makes sense only with a datatype of absolute addresses.
  if (buffer.bytes() > 0 && address == nullptr && type.true_lb() == 0) [[unlikely]] {
    fail(ErrorClass::buffer, "the buffer for ", count, " items is a null pointer");
  }
  return buffer;
}

std::vector<Ref<mpi::Datatype>> types_in(const MPI_Datatype* types, int count, const char* name);
int order_in(int order);
std::vector<int> distributions_in(std::span<const int> values);
std::vector<int> distribution_arguments_in(std::span<const int> arguments);
int combiner_out(mpi::Combiner combiner);
void contents_out(const mpi::Constructor& constructor, std::span<int> integers, std::span<MPI_Aint> addresses,
                  std::span<MPI_Datatype> types);

/// Nothing if `bytes` is no whole number of items.
std::optional<std::int64_t> items_in(std::int64_t bytes, const mpi::Datatype& type);
/// The next `bytes` of a buffer of packed data. `position` moves past them.
std::span<std::byte> advance_in_packed(const void* packed, int size, int& position, std::int64_t bytes);

}  // namespace encore::bindings
