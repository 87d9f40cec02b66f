// Chooses the epoch on disk that a job continues from.
#pragma once

#include <functional>
#include <string>

#include "runtime/store/disk/disk_level.hpp"
#include "runtime/store/disk/memory.hpp"

namespace encore::store::disk {

using Say = std::function<void(const std::string& line)>;

/// Copies the newest epoch that is whole into `memory`, and returns it; 0 if the disk has never had one. It sets aside
/// the damaged ones that it has passed over. A refusal is an Error, and leaves the disk as it was.
Epoch resume(DiskLevel& disk, Memory& memory, const Say& say);

}  // namespace encore::store::disk
