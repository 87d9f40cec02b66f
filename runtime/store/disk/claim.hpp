// A job's hold on its checkpoint directory. The kernel lets go of it when mpirun ends, however that happens, and no
// rank inherits it.
#pragma once

#include <optional>
#include <string>

#include "runtime/store/disk/folder.hpp"

namespace encore::store::disk {

struct Claim {
  std::optional<Folder> directory;  // nothing if it does not exist and cannot be made
  Descriptor lock;
  std::string obstacle;  // why this job cannot write there; empty if it can
  std::string caveat;    // why another job could; empty if none can
};

/// Makes the directory and its parents if need be. It fails if another job holds it, or the path is no use; a disk
/// that is full or read-only is only an obstacle.
Claim claim_directory(const std::string& path);

}  // namespace encore::store::disk
