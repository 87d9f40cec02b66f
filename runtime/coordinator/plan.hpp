// Works out what each rank runs, before any is started.
#pragma once

#include "runtime/agent/agent.hpp"
#include "runtime/coordinator/job.hpp"

namespace encore::coordinator {

/// Throws if a program or a directory is missing.
agent::NodePlan plan_node(const Job& job);

}  // namespace encore::coordinator
