// The names in a checkpoint directory, and what they say of each epoch.
//
// An epoch's folder holds a draft of its manifest before any image, and again while it is being removed. So whenever
// a job is killed, what it leaves can be told from an epoch that has lost its manifest.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/store/disk/folder.hpp"
#include "support/ids.hpp"

namespace encore::store::disk {

inline constexpr const char* lock_name = "encore.lock";
inline constexpr std::string_view epoch_prefix = "epoch-";
inline constexpr const char* set_aside_prefix = "damaged-";

// In an epoch's folder.
inline constexpr const char* manifest_name = "manifest.json";
inline constexpr const char* draft_name = "manifest.draft";
inline constexpr const char* last_mark_name = "last";

enum class EpochState : std::uint8_t {
  absent,      // nothing of ours is there
  unfinished,  // it is being written or removed, or its job was killed meanwhile
  published,   // it was whole once, and may be damaged now
};

std::string epoch_folder_name(Epoch epoch);
/// Whatever its name.
bool is_epoch_folder(const Folder& folder);
EpochState state_of(const Folder& epoch_folder);
EpochState state_of(const Folder& directory, Epoch epoch);
/// Newest first.
std::vector<Epoch> list_epochs(const Folder& directory, EpochState state);

/// Removes an epoch's files, and its folder unless that holds others' files too. It follows no link.
void discard_epoch(const Folder& directory, Epoch epoch);

}  // namespace encore::store::disk
