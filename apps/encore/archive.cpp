#include "apps/encore/archive.hpp"

#include <algorithm>

#include "runtime/store/disk/damage.hpp"
#include "runtime/store/disk/image_file.hpp"
#include "runtime/store/disk/layout.hpp"

namespace encore::tool {

using namespace store::disk;

Archive::Archive(const std::string& path) : folder_(path) {
  if (is_epoch_folder(folder_)) only_ = StoredEpoch(Folder(path), std::nullopt).facts().epoch;
}

std::vector<Epoch> Archive::epochs() const {
  return only_ ? std::vector{*only_} : list_epochs(folder_, EpochState::published);
}

StoredEpoch Archive::open(Epoch epoch) const {
  return {Folder(only_ ? path() : folder_.path_of(epoch_folder_name(epoch))), epoch};
}

bool Archive::still_has(Epoch epoch) const {
  return only_ ? epoch == *only_ : state_of(folder_, epoch) == EpochState::published;
}

std::vector<std::string> Archive::set_aside() const {
  std::vector<std::string> paths;
  for (const std::string& name : folder_.list()) {
    if (name.starts_with(text(set_aside_prefix, epoch_prefix))) paths.push_back(folder_.path_of(name));
  }
  std::ranges::sort(paths);
  return paths;
}

std::vector<store::Part> read_parts(const StoredEpoch& stored, int rank, IndexCollector& index) {
  const auto naming_the_file = [&](auto step) {
    try {
      return step();
    } catch (const Error& error) {
      throw Damage(image_path(stored, rank), text("has no readable index (", error.what(), ')'));
    }
  };
  read_image(stored.folder(), rank, stored.manifest(),
             [&](std::span<const std::byte> piece) { return naming_the_file([&] { return index.add(piece); }); });
  return naming_the_file([&] { return index.parts(stored.image_bytes(rank)); });
}

void read_part(const StoredEpoch& stored, int rank, const store::Part& part, const StoredEpoch::Sink& sink) {
  const std::uint64_t end = part.offset + part.bytes;
  std::uint64_t position = 0;
  read_image(stored.folder(), rank, stored.manifest(), [&](std::span<const std::byte> piece) {
    const std::uint64_t from = std::max(position, part.offset);
    const std::uint64_t to = std::min(position + piece.size(), end);
    if (from < to) sink(piece.subspan(from - position, to - from));
    position += piece.size();
    return position < end;
  });
}

std::string image_path(const StoredEpoch& stored, int rank) {
  return stored.folder().path_of(image_file_name(rank, stored.manifest().is_compressed));
}

}  // namespace encore::tool
