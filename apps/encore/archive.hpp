// A checkpoint directory, or one epoch's folder, as the tool reads it: with no lock, so a job may be writing to it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/store/disk/index_collector.hpp"
#include "runtime/store/disk/stored_epoch.hpp"

namespace encore::tool {

using store::disk::StoredEpoch;

class Archive {
 public:
  explicit Archive(const std::string& path);

  [[nodiscard]] const std::string& path() const { return folder_.path(); }
  /// Newest first, and damaged ones too.
  [[nodiscard]] std::vector<Epoch> epochs() const;
  [[nodiscard]] StoredEpoch open(Epoch epoch) const;
  /// If it has gone, a running job has pruned it, and a failure to read it means nothing.
  [[nodiscard]] bool still_has(Epoch epoch) const;
  /// The paths of the epochs that resumes have set aside.
  [[nodiscard]] std::vector<std::string> set_aside() const;

 private:
  store::disk::Folder folder_;
  std::optional<Epoch> only_;  // if the folder is an epoch's own
};

// These read no further than they must, so they compare no checksum.

/// The parts of a rank's image. Their names point into `index`.
std::vector<store::Part> read_parts(const StoredEpoch& stored, int rank, store::disk::IndexCollector& index);
void read_part(const StoredEpoch& stored, int rank, const store::Part& part, const StoredEpoch::Sink& sink);

std::string image_path(const StoredEpoch& stored, int rank);

}  // namespace encore::tool
