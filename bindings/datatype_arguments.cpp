#include "bindings/datatype_arguments.hpp"

#include <array>

#include "mpi/datatype/constructors.hpp"

namespace encore::bindings {
namespace {

struct Spelling {
  int outside;
  int inside;
};

constexpr std::array orders{Spelling{MPI_ORDER_C, mpi::order_c}, Spelling{MPI_ORDER_FORTRAN, mpi::order_fortran}};
constexpr std::array distributions{Spelling{MPI_DISTRIBUTE_BLOCK, mpi::distribute_block},
                                   Spelling{MPI_DISTRIBUTE_CYCLIC, mpi::distribute_cyclic},
                                   Spelling{MPI_DISTRIBUTE_NONE, mpi::distribute_none}};
constexpr std::array distribution_arguments{Spelling{MPI_DISTRIBUTE_DFLT_DARG, mpi::default_darg}};

int spelled_inside(std::span<const Spelling> spellings, int value, const char* family) {
  for (const auto [outside, inside] : spellings) {
    if (outside == value) return inside;
  }
  fail(ErrorClass::arg, value, " is none of the ", family, " constants");
}

void spell_outside(std::span<const Spelling> spellings, std::span<int> values) {
  for (int& value : values) {
    const auto found =
        std::find_if(spellings.begin(), spellings.end(), [&](Spelling it) { return it.inside == value; });
    if (found != spellings.end()) value = found->outside;
  }
}

}  // namespace

std::vector<Ref<mpi::Datatype>> types_in(const MPI_Datatype* types, int count, const char* name) {
  std::vector<Ref<mpi::Datatype>> objects;
  for (const auto& type : array_in(types, count, name)) objects.emplace_back(&object_in<mpi::Datatype>(type));
  return objects;
}

int order_in(int order) { return spelled_inside(orders, order, "MPI_ORDER_"); }

std::vector<int> distributions_in(std::span<const int> values) {
  std::vector<int> inside;
  for (const int value : values) inside.push_back(spelled_inside(distributions, value, "MPI_DISTRIBUTE_"));
  return inside;
}

std::vector<int> distribution_arguments_in(std::span<const int> arguments) {
  std::vector<int> inside;
  for (const int value : arguments) inside.push_back(value == MPI_DISTRIBUTE_DFLT_DARG ? mpi::default_darg : value);
  return inside;
}

int combiner_out(mpi::Combiner combiner) {
  return std::array{MPI_COMBINER_NAMED,    MPI_COMBINER_DUP,           MPI_COMBINER_CONTIGUOUS,
                    MPI_COMBINER_VECTOR,   MPI_COMBINER_HVECTOR,       MPI_COMBINER_INDEXED,
                    MPI_COMBINER_HINDEXED, MPI_COMBINER_INDEXED_BLOCK, MPI_COMBINER_HINDEXED_BLOCK,
                    MPI_COMBINER_STRUCT,   MPI_COMBINER_SUBARRAY,      MPI_COMBINER_DARRAY,
                    MPI_COMBINER_RESIZED}[number(combiner)];
}

void contents_out(const mpi::Constructor& constructor, std::span<int> integers, std::span<MPI_Aint> addresses,
                  std::span<MPI_Datatype> types) {
  if (constructor.combiner == mpi::Combiner::named) fail(ErrorClass::type, "a predefined datatype has no contents");
  check_room(integers.size(), constructor.integers.size(), "max_integers");
  check_room(addresses.size(), constructor.addresses.size(), "max_addresses");
  check_room(types.size(), constructor.types.size(), "max_datatypes");
  std::copy(constructor.integers.begin(), constructor.integers.end(), integers.begin());
  std::copy(constructor.addresses.begin(), constructor.addresses.end(), addresses.begin());
  for (std::size_t i = 0; i < constructor.types.size(); ++i) {
    const Ref<mpi::Datatype>& type = constructor.types[i];
    types[i] = handle_out<mpi::Datatype>(type->basic() ? handle_of(*type->basic()) : registry().datatypes.add(type));
  }
  if (constructor.combiner == mpi::Combiner::darray) {
    // Its integers are size, rank and ndims, then for each dimension its size, distribution, argument and ranks.
    const auto dimensions = static_cast<std::size_t>(integers[2]);
    spell_outside(distributions, integers.subspan(3 + dimensions, dimensions));
    spell_outside(distribution_arguments, integers.subspan(3 + 2 * dimensions, dimensions));
  }
  if (constructor.combiner == mpi::Combiner::darray || constructor.combiner == mpi::Combiner::subarray) {
    spell_outside(orders, integers.subspan(constructor.integers.size() - 1, 1));
  }
}

std::optional<std::int64_t> items_in(std::int64_t bytes, const mpi::Datatype& type) {
  if (bytes == 0) return 0;
  if (type.size() == 0 || bytes % type.size() != 0) return std::nullopt;
  return bytes / type.size();
}

std::span<std::byte> advance_in_packed(const void* packed, int size, int& position, std::int64_t bytes) {
  if (count_in(position, "position", ErrorClass::arg) > size || bytes > size - position) {
    fail(ErrorClass::truncate, bytes, " bytes at position ", position, " don't fit a packed buffer of ", size);
  }
  if (bytes == 0) return {};
  if (packed == nullptr) fail(ErrorClass::buffer, "the packed buffer is a null pointer");
  const std::span piece(buffer_address(packed) + position, static_cast<std::size_t>(bytes));
  position += static_cast<int>(bytes);
  return piece;
}

}  // namespace encore::bindings
