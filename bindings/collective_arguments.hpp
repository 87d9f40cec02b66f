// Checks and conversions of the arguments of collectives, many of which count only at some ranks.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "bindings/datatype_arguments.hpp"
#include "mpi/coll/arguments.hpp"

namespace encore::bindings {

template <typename Convert>
auto unless_in_place(const void* address, Convert convert) {
  return address == MPI_IN_PLACE ? std::nullopt : std::optional(convert());
}

inline std::optional<mpi::Buffer> own_block(bool may_be_in_place, const void* address, int count, MPI_Datatype type) {
  if (may_be_in_place && address == MPI_IN_PLACE) return std::nullopt;
  return buffer_in(address, count_in(count, "a count"), committed_type_in(type));
}

inline mpi::Blocks blocks_in(const void* address, int count, MPI_Datatype type) {
  return mpi::Blocks(buffer_in(address, count_in(count, "a count"), committed_type_in(type)));
}

inline std::int64_t sum_of_counts(std::span<const int> counts) {
  std::int64_t sum = 0;
  for (const int count : counts) sum += count_in(count, "one of the counts");
  return sum;
}

inline mpi::Blocks blocks_in(const mpi::Communicator& comm, const void* address, const int* counts,
                             const int* displacements, MPI_Datatype type) {
  const auto all_counts = array_in(counts, comm.size(), "the array of counts");
  return {buffer_in(address, sum_of_counts(all_counts), committed_type_in(type)), all_counts,
          array_in(displacements, comm.size(), "the array of displacements")};
}

/// Blocks with a datatype each. What it returns is a view of it.
class TypedBlocks {
 public:
  TypedBlocks(const mpi::Communicator& comm, const void* address, const int* counts, const int* displacements,
              const MPI_Datatype* types)
      : address_(address) {
    if (address == MPI_IN_PLACE) return;
    counts_ = array_in(counts, comm.size(), "the array of counts");
    displacements_ = array_in(displacements, comm.size(), "the array of displacements");
    for (const auto& type : array_in(types, comm.size(), "the array of datatypes")) {
      // Programs leave the type of an empty block null.
      const bool is_empty = count_in(counts_[types_.size()], "one of the counts") == 0;
      types_.emplace_back(&committed_type_in(is_empty ? MPI_BYTE : type));
    }
  }

  [[nodiscard]] mpi::Blocks required() const { return {buffer_address(address_), counts_, displacements_, types_}; }
  [[nodiscard]] std::optional<mpi::Blocks> unless_in_place() const {
    return bindings::unless_in_place(address_, [this] { return required(); });
  }

 private:
  const void* address_;
  std::span<const int> counts_;
  std::span<const int> displacements_;
  std::vector<Ref<mpi::Datatype>> types_;
};

/// As a result count: this rank's receive buffer means nothing.
inline constexpr int no_result = -1;

inline mpi::Operands operands_in(const void* input, void* output, std::int64_t count, int result_count,
                                 MPI_Datatype type_handle, const mpi::Operation& operation) {
  const mpi::Datatype& type = committed_type_in(type_handle);
  const bool has_result = result_count != no_result;
  return {buffer_in(has_result && input == MPI_IN_PLACE ? output : input, count, type),
          has_result ? buffer_in(output, result_count, type).address : nullptr,
          mpi::Reduction(operation, type, handle_in<mpi::Datatype>(type_handle))};
}

/// An Operation::Trampoline. A count always fits, since the call's own was an int.
inline void call_user_operation(mpi::Operation::Function function, const mpi::Buffer& in, const mpi::Buffer& inout,
                                mpi::Handle type) {
  // The program may free its datatype while a nonblocking reduction runs, and the function may still ask about it.
  auto& types = registry().datatypes;
  const bool was_freed = types.find(type) != in.type;
  if (was_freed) type = types.add(Ref(const_cast<mpi::Datatype*>(in.type)));
  int length = static_cast<int>(inout.count);
  MPI_Datatype type_handle = handle_out<mpi::Datatype>(type);
  reinterpret_cast<MPI_User_function*>(function)(in.address, inout.address, &length, &type_handle);
  if (was_freed) types.remove(type);
}

}  // namespace encore::bindings
