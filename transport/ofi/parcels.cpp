#include "transport/ofi/parcels.hpp"

#include "support/error.hpp"

namespace encore::ofi {
namespace {

constexpr std::size_t max_spare_parcel_bytes = std::size_t{2} << 20;

}  // namespace

std::size_t Parcels::class_of(std::size_t payload_bytes) {
  std::size_t index = 0;
  while (capacities.at(index) < payload_bytes) ++index;
  return index;
}

Parcel& Parcels::make(std::size_t payload_bytes, Access access) {
  auto parcel = std::make_unique<Parcel>();
  parcel->memory = std::make_unique_for_overwrite<std::byte[]>(sizeof(Head) + payload_bytes);  // NOLINT(*-c-arrays)
  parcel->capacity = payload_bytes;
  parcel->access = access;
  const std::optional<Region> region = port_.enrol(parcel->room(), access);
  if (!region) fail(ErrorClass::no_mem, "libfabric cannot register memory; raise the limit of `ulimit -l`");
  parcel->region = *region;
  Parcel& made = *parcel;
  all_.emplace(&made, std::move(parcel));
  return made;
}

Parcel& Parcels::take(std::size_t payload_bytes) {
  const std::size_t index = class_of(payload_bytes);
  if (spare_[index].empty()) return make(capacities[index], Access::send);
  Parcel& parcel = *spare_[index].back();
  spare_[index].pop_back();
  spare_bytes_ -= parcel.capacity;
  return parcel;
}

void Parcels::give_back(Parcel& parcel) {
  if (spare_bytes_ + parcel.capacity > max_spare_parcel_bytes) {
    port_.release(parcel.region);
    all_.erase(&parcel);
    return;
  }
  spare_bytes_ += parcel.capacity;
  spare_[class_of(parcel.capacity)].push_back(&parcel);
}

}  // namespace encore::ofi
