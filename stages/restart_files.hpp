// The program's own restart files (rule 23). It writes them into a scratch folder, whose contents a checkpoint takes
// into the image; to read them, they are written out again.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "stages/saved_parts.hpp"
#include "support/scratch_folder.hpp"

namespace encore::stages {

class RestartFiles {
 public:
  std::string path_to_write(std::string_view name);
  std::string path_to_read(const SavedParts& saved, std::string_view name);

  [[nodiscard]] bool is_used() const { return scratch_.has_value(); }
  /// Appends a part for each file. save() takes those same parts.
  void list(std::vector<store::Part>& parts);
  void save(std::span<const store::Part> parts, std::span<std::byte> image) const;
  /// Empties the folders, after a commit or a recovery.
  void clear();
  void remove_folder() { scratch_.reset(); }

 private:
  std::string path_of(const char* side, std::string_view name);

  std::optional<ScratchFolder> scratch_;
  std::set<std::string> promised_;              // for the next checkpoint
  std::map<std::string, std::uint64_t> found_;  // by list(); the parts point to these names
  bool is_written_out_ = false;
};

}  // namespace encore::stages
