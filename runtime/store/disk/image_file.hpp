// One rank's image as a file, plain or compressed.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "runtime/store/disk/folder.hpp"
#include "runtime/store/disk/manifest.hpp"
#include "runtime/store/level.hpp"

namespace encore::store::disk {

/// Takes the next piece of an image, and returns whether it wants more.
using Reader = std::function<bool(std::span<const std::byte>)>;
/// Gives all of an image to the sink, piece by piece.
using Source = std::function<void(const HeldEpoch::Sink&)>;

/// The file is durable when this returns, but its entry in the folder is not.
ImageFile write_image(const Folder& folder, int rank, bool compresses, const Source& source);

struct WrittenImages {
  std::vector<ImageFile> files;
  bool has_data = false;  // any of them has a region or a restart file
};

/// Writes those ranks' images, and describes them in that order.
WrittenImages write_images(const Folder& folder, bool compresses, const HeldEpoch& source, std::span<const int> ranks);

/// Throws Damage unless the file is as the manifest says. Only a reader that wants all of it has the checksum compared.
void read_image(const Folder& folder, int rank, const Manifest& manifest, const Reader& reader);

std::string image_file_name(int rank, bool is_compressed);
bool is_image_file_name(const std::string& name);

}  // namespace encore::store::disk
