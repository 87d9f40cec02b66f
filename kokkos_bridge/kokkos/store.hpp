// The bridge's use of the library's store of named regions.
#pragma once

#include <mpi.h>

#include <encore/stages.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "array.hpp"

namespace encore::kokkos::detail {

using encore::detail::check;
using encore::detail::error_text;

/// The region's bytes in the current epoch.
inline std::optional<std::string_view> find_saved(const std::string& name) {
  const void* data = nullptr;
  MPI_Count bytes = 0;
  int found = 0;
  check(MPIX_Protected_data(name.c_str(), &data, &bytes, &found));
  if (found == 0) return std::nullopt;
  return std::string_view(static_cast<const char*>(data), bytes);
}

inline std::string_view saved(const std::string& name) {
  if (const auto bytes = find_saved(name)) return *bytes;
  throw Error("the checkpoint lacks the region " + in_quotes(name) + ", which the Kokkos bridge had saved");
}

/// Protections that last for one commit, so that the library keeps no address of a view.
class Protections {
 public:
  Protections() = default;
  Protections(const Protections&) = delete;
  Protections& operator=(const Protections&) = delete;
  ~Protections() {
    for (const char* name : names_) MPIX_Unprotect(name);
  }

  /// The arguments of both must outlive this object.
  void add(const std::string& name, Allocation& allocation) {
    static constexpr MPIX_Region_functions from_device = {
        [](void* state, MPI_Count* bytes) -> const char* {
          *bytes = static_cast<Allocation*>(state)->record->size();
          return nullptr;
        },
        [](void* state, void* to, MPI_Count bytes) {
          const auto& source = *static_cast<Allocation*>(state);
          return error_text([&] { source.space->copy_to_host(to, source.record->data(), bytes); });
        },
        &never_loaded, nullptr};
    const Record& record = *allocation.record;
    check(space_of(allocation).host_can_access ? MPIX_Protect(name.c_str(), record.data(), record.size())
                                               : MPIX_Protect_with(name.c_str(), &from_device, &allocation));
    names_.push_back(name.c_str());
  }

  void add(const std::string& name, Array& array) {
    static constexpr MPIX_Region_functions functions = {
        [](void* state, MPI_Count* bytes) -> const char* {
          *bytes = static_cast<Array*>(state)->stored_bytes();
          return nullptr;
        },
        [](void* state, void* to, MPI_Count) { return error_text([&] { store(*static_cast<Array*>(state), to); }); },
        &never_loaded, nullptr};
    check(MPIX_Protect_with(name.c_str(), &functions, &array));
    names_.push_back(name.c_str());
  }

  static const char* never_loaded(void* /*state*/, const void* /*from*/, MPI_Count /*bytes*/) { return nullptr; }

 private:
  std::vector<const char*> names_;
};

/// Collective over the job.
inline bool at_any_rank(bool here) {
  int anywhere = here ? 1 : 0;
  check(MPI_Allreduce(MPI_IN_PLACE, &anywhere, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD));
  return anywhere != 0;
}

}  // namespace encore::kokkos::detail
