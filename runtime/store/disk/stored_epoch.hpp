// An epoch on disk, for reading. Whatever is wrong with one of its files is thrown as Damage.
#pragma once

#include <optional>

#include "runtime/store/disk/folder.hpp"
#include "runtime/store/disk/manifest.hpp"
#include "runtime/store/level.hpp"

namespace encore::store::disk {

class StoredEpoch final : public HeldEpoch {
 public:
  /// Reads the manifest, which must be that of the `expected` epoch if one is given.
  StoredEpoch(Folder folder, std::optional<Epoch> expected);

  [[nodiscard]] EpochFacts facts() const override;
  [[nodiscard]] std::uint64_t image_bytes(int rank) const override { return manifest_.images.at(rank).image_bytes; }
  void read(int rank, const Sink& sink) const override;

  [[nodiscard]] const Folder& folder() const { return folder_; }
  [[nodiscard]] const Manifest& manifest() const { return manifest_; }
  /// Whether its job is known to have committed nothing after it. Only an epoch without data is ever marked.
  [[nodiscard]] bool is_marked_last() const;

 private:
  Folder folder_;
  Manifest manifest_;
};

}  // namespace encore::store::disk
