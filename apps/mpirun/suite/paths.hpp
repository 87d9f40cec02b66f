// Files by name. A failure is an exception that names the file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/descriptor.hpp"

namespace encore::suite {

/// At most `most` bytes from `offset` on.
std::string read_file(const std::string& path, std::uint64_t offset = 0, std::uint64_t most = UINT64_MAX);
Descriptor create_file(const std::string& path);
void write_file(const std::string& path, std::string_view bytes);
std::uint64_t size_of(const Descriptor& file);

bool is_file(const std::string& path);
bool is_taken(const std::string& path);
/// Absolute and without links, whether it exists or not.
std::string resolved(const std::string& path);

/// Leaves a folder of that name with nothing in it.
void renew_folder(const std::string& path);
/// A file or folder, if there is one, also to another file system.
void move_path(const std::string& from, const std::string& to);

/// Makes the folder for the reports, and returns its name. It never takes one that holds anything.
std::string claim_results_folder(const std::string& wanted);

}  // namespace encore::suite
