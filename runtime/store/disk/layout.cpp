#include "runtime/store/disk/layout.hpp"

#include <algorithm>
#include <charconv>
#include <functional>

#include "runtime/store/disk/image_file.hpp"
#include "support/text.hpp"

namespace encore::store::disk {
namespace {

std::optional<Epoch> epoch_named(const std::string& name) {
  if (!name.starts_with(epoch_prefix)) return std::nullopt;
  std::int32_t epoch = 0;
  std::from_chars(name.data() + epoch_prefix.size(), name.data() + name.size(), epoch);
  return epoch > 0 && name == epoch_folder_name(Epoch{epoch}) ? std::optional(Epoch{epoch}) : std::nullopt;
}

}  // namespace

std::string epoch_folder_name(Epoch epoch) { return text(epoch_prefix, epoch); }

bool is_epoch_folder(const Folder& folder) {
  return folder.has(manifest_name) && std::ranges::any_of(folder.list(), is_image_file_name);
}

EpochState state_of(const Folder& epoch_folder) {
  const std::vector<std::string> names = epoch_folder.list();
  if (std::ranges::count(names, manifest_name) != 0) return EpochState::published;
  if (std::ranges::count(names, draft_name) != 0) return EpochState::unfinished;
  return std::ranges::any_of(names, is_image_file_name) ? EpochState::published : EpochState::absent;
}

EpochState state_of(const Folder& directory, Epoch epoch) {
  const std::optional<Folder> folder = directory.find_folder(epoch_folder_name(epoch));
  return folder ? state_of(*folder) : EpochState::absent;
}

std::vector<Epoch> list_epochs(const Folder& directory, EpochState state) {
  std::vector<Epoch> epochs;
  for (const std::string& name : directory.list()) {
    const std::optional<Epoch> epoch = epoch_named(name);
    if (epoch && state_of(directory, *epoch) == state) epochs.push_back(*epoch);
  }
  std::ranges::sort(epochs, std::greater());
  return epochs;
}

void discard_epoch(const Folder& directory, Epoch epoch) {
  const std::string name = epoch_folder_name(epoch);
  const std::optional<Folder> folder = directory.find_folder(name);
  if (!folder || directory.is_link(name)) return;
  if (folder->has(manifest_name)) {
    folder->rename(manifest_name, draft_name);
    folder->sync();
  }
  if (folder->has(draft_name)) {
    for (const std::string& file : folder->list()) {
      if (is_image_file_name(file) || file == last_mark_name) folder->remove_file(file);
    }
    folder->remove_file(draft_name);
  }
  directory.remove_folder_if_empty(name);
}

}  // namespace encore::store::disk
