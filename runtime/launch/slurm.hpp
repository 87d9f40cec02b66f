// What Slurm's variables say of the allocation that this process runs in.
#pragma once

#include <string>

#include "runtime/launch/host_list.hpp"

namespace encore::launch {

/// Its nodes, with a slot for each task. Empty outside an allocation.
HostList slurm_allocation();

/// Slurm's name for this node, if Slurm started this process or an ancestor. Otherwise empty, as in salloc's shell.
std::string slurm_node();

}  // namespace encore::launch
