// A job's agents on several hosts, as mpirun runs them.
#pragma once

#include <memory>
#include <vector>

#include "runtime/agent/nodes.hpp"
#include "runtime/agent/secret.hpp"
#include "runtime/agent/terminal.hpp"
#include "runtime/launch/hosts.hpp"

namespace encore::cluster {

/// The references outlive the cluster, except for `job`, which is copied.
struct ClusterPlan {
  const agent::JobPlan& job;
  const launch::Hosts& hosts;
  const std::vector<int>& stop_signals;
  const agent::Secret& secret;
};

std::unique_ptr<agent::Nodes> create_cluster(agent::EventLoop& loop, agent::Terminal& terminal,
                                             agent::Nodes::Observer& observer, const ClusterPlan& plan);

}  // namespace encore::cluster
