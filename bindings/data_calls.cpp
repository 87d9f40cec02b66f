#include "bindings/data_calls.hpp"

namespace encore::bindings {
namespace {

class ProgramRegion final : public stages::Region {
 public:
  ProgramRegion(const MPIX_Region_functions& functions, void* state) : functions_(functions), state_(state) {}
  ProgramRegion(const ProgramRegion&) = delete;
  ProgramRegion& operator=(const ProgramRegion&) = delete;
  ~ProgramRegion() override {
    if (functions_.release != nullptr) functions_.release(state_);
  }

  std::uint64_t size() override {
    MPI_Count bytes = 0;
    check(functions_.size(state_, &bytes));
    if (bytes < 0) fail(ErrorClass::count, "its size is ", bytes);
    return bytes;
  }
  void save(std::span<std::byte> to) override { check(functions_.save(state_, to.data(), std::ssize(to))); }
  void load(std::span<const std::byte> from) override { check(functions_.load(state_, from.data(), std::ssize(from))); }

 private:
  static void check(const char* complaint) {
    if (complaint != nullptr) fail(ErrorClass::other, complaint);
  }

  MPIX_Region_functions functions_;
  void* state_;
};

}  // namespace

std::span<std::byte> region_in(void* data, MPI_Count bytes) {
  if (bytes < 0) fail(ErrorClass::count, "bytes is ", bytes, ", and must not be negative");
  if (data == nullptr && bytes > 0) fail(ErrorClass::buffer, "data is a null pointer");
  return {static_cast<std::byte*>(data), static_cast<std::size_t>(bytes)};
}

void protect_with(Job& job, std::string_view name, const MPIX_Region_functions* functions, void* state) {
  const MPIX_Region_functions& given = out(functions, "functions");
  if (given.size == nullptr || given.save == nullptr || given.load == nullptr) {
    fail(ErrorClass::arg, "of a region's functions, only release may be null");
  }
  job.participant.state().regions.protect_with(name, [&] { return std::make_unique<ProgramRegion>(given, state); });
  job.participant.note_protection(name);
}

void path_out(const std::string& path, char* to) {
  if (path.size() >= MPIX_MAX_PATH) fail(ErrorClass::other, "the path is longer than MPIX_MAX_PATH; shorten TMPDIR");
  to[path.copy(to, path.size())] = '\0';
}

int kept_kind(const serialize::ListedObjects* kept) {
  if (kept == nullptr) return MPIX_KEPT_NOTHING;
  if (!kept->communicators.empty()) return MPIX_KEPT_COMM;
  return kept->groups.empty() ? MPIX_KEPT_TYPE : MPIX_KEPT_GROUP;
}

mpi::Handle only_handle(const std::vector<mpi::Handle>& list, std::string_view name, const char* kind) {
  if (list.empty()) fail(ErrorClass::arg, "what is kept as '", name, "' is no ", kind);
  return list.front();
}

}  // namespace encore::bindings
