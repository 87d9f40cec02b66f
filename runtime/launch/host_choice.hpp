// From what the command line says of hosts, and the allocation that mpirun runs in, to a job's nodes.
#pragma once

#include <optional>
#include <vector>

#include "runtime/launch/host_list.hpp"
#include "runtime/launch/hosts.hpp"
#include "runtime/launch/placement.hpp"

namespace encore::launch {

struct HostRequest {
  struct Section {
    std::optional<int> ranks;
    HostList hosts;  // of its own --host
  };

  std::vector<Section> sections;
  HostList hostfile;
  HostList spares;
  std::optional<int> ranks_per_node;
  MapBy order = MapBy::slot;
};

/// Fills in the names and homes of `hosts`, and its starter unless one was given. Returns each section's number of
/// ranks. Throws if the request cannot be met.
std::vector<int> choose_hosts(const HostRequest& request, Hosts& hosts);

}  // namespace encore::launch
