// The agent's own supply of descriptors.
#pragma once

#include <sys/resource.h>

#include "support/descriptor.hpp"

namespace encore::agent {

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

Pipe open_pipe();
void make_nonblocking(const Descriptor& file);

/// Opens /dev/null in place of any closed standard stream, so that no later descriptor is taken for one.
void occupy_standard_streams();

/// Makes room for a job of `ranks`, or says what the limit must be. Returns the limit as it was, for the ranks.
/// Call it before any thread is started.
rlimit reserve_descriptors(int ranks, bool holds_output);

}  // namespace encore::agent
