// A rank's half of the early hint of its death; agent/death_watch.hpp is the other.
#pragma once

#include "support/descriptor.hpp"

namespace encore::runtime {

/// Returns a memory file whose first word is a robust futex that the calling thread holds until it ends. The kernel
/// marks the word and wakes its waiter before it frees the process's memory, and so long before waitpid returns.
Descriptor hold_life_sign();

}  // namespace encore::runtime
