// What the standard asks of the machine: its name, its clock, its memory.
#pragma once

#include <cstdint>
#include <string>

namespace encore::bindings {

std::string host_name();
/// One clock for all processes of a node, replacements included.
double seconds_now();
double seconds_per_tick();
/// For std::free.
void* allocate_memory(std::int64_t bytes);

}  // namespace encore::bindings
