// The life of an agent's process: it joins mpirun, starts the agents below it, and then serves as a Node.
#pragma once

namespace encore::cluster {

/// Returns the exit status. It takes over the process's standard input, signals and children.
int be_agent();

}  // namespace encore::cluster
