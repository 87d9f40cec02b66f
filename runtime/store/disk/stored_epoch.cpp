#include "runtime/store/disk/stored_epoch.hpp"

#include "runtime/store/disk/damage.hpp"
#include "runtime/store/disk/image_file.hpp"
#include "runtime/store/disk/layout.hpp"
#include "support/files.hpp"

namespace encore::store::disk {
namespace {

Manifest read_manifest(const Folder& folder) {
  const std::string path = folder.path_of(manifest_name);
  const Descriptor file = folder.find_file(manifest_name);
  if (!file) throw Damage(path, "is missing");
  const std::uint64_t bytes = file_size(file, path);
  if (bytes > max_manifest_bytes) throw Damage(path, text("has more than ", max_manifest_bytes, " bytes"));
  std::string written(bytes, '\0');
  written.resize(read_at(file, 0, std::as_writable_bytes(std::span(written)), path));
  return decode_manifest(written, path);
}

}  // namespace

StoredEpoch::StoredEpoch(Folder folder, std::optional<Epoch> expected)
    : folder_(std::move(folder)), manifest_(read_manifest(folder_)) {
  if (expected && manifest_.epoch != *expected) {
    throw Damage(folder_.path_of(manifest_name), text("belongs to epoch ", manifest_.epoch));
  }
}

EpochFacts StoredEpoch::facts() const {
  return {manifest_.epoch, static_cast<int>(manifest_.images.size()), manifest_.unique_numbers};
}

void StoredEpoch::read(int rank, const Sink& sink) const {
  read_image(folder_, rank, manifest_, [&sink](std::span<const std::byte> piece) {
    sink(piece);
    return true;
  });
}

bool StoredEpoch::is_marked_last() const { return folder_.has(last_mark_name); }

}  // namespace encore::store::disk
