// The agent's own supply of descriptors.
#pragma once

#include <sys/resource.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "support/descriptor.hpp"

namespace encore::agent {

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

Pipe open_pipe();
/// /dev/null
Descriptor open_empty_input();
void make_nonblocking(const Descriptor& file);

/// Reads at most `most` bytes of a pipe that does not block into `room`. Nothing at its end, and no bytes if none wait.
std::optional<std::string_view> read_pipe(const Descriptor& pipe, std::span<char> room, std::size_t most = SIZE_MAX);
/// Calls `read(most)`, which returns how much it read, until it has taken what the pipe holds now.
void drain_pipe(const Descriptor& pipe, const std::function<std::size_t(std::size_t)>& read);

/// Opens /dev/null in place of any closed standard stream, so that no later descriptor is taken for one.
void occupy_standard_streams();

/// Raises the limit on open files as far as it goes, and fails if that is too little for `purpose`. Returns the limit
/// as it was at the start.
rlimit raise_open_files(rlim_t needed, const std::string& purpose);
/// Makes room for a job of `ranks`, or says what the limit must be. Returns the limit as it was, for the ranks.
/// Call it before any thread is started.
rlimit reserve_descriptors(int ranks, int spares, bool holds_output);

}  // namespace encore::agent
