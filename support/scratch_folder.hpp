#pragma once

#include <filesystem>

#include "support/descriptor.hpp"

namespace encore {

/// A private folder in TMPDIR that goes when this does, or when the process does, even by SIGKILL.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  Descriptor life_;  // a shell waits for the end of this pipe, and then removes the folder
};

}  // namespace encore
