// The values of the options for several nodes. A bad one is an Error that says what the option takes.
#pragma once

#include <string>

#include "apps/mpirun/values.hpp"
#include "runtime/launch/host_choice.hpp"

namespace encore::mpirun {

inline constexpr int max_fanout = 1024;

int parse_ranks_per_node(const char* option, Value word);
void read_mapping(Value word, launch::HostRequest& request);
/// Only its form is checked, since mpirun's own machine need not have that network.
std::string parse_interface(Value word);
launch::Starter parse_launch_agent(Value word);
store::Redundancy parse_redundancy(Value word);

}  // namespace encore::mpirun
