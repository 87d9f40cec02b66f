// Works out what each rank runs, before any is started.
#pragma once

#include "runtime/agent/node_plan.hpp"
#include "runtime/coordinator/job.hpp"
#include "runtime/store/disk/manifest.hpp"

namespace encore::coordinator {

/// Throws if a program or a directory is missing.
agent::JobPlan plan_job(const Job& job);

/// What the job's manifests say of it.
std::vector<store::disk::Program> identify_programs(const Job& job, const agent::JobPlan& plan);

}  // namespace encore::coordinator
