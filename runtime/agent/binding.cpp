#include "runtime/agent/binding.hpp"

#include <hwloc.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <memory>

#include "support/error.hpp"

namespace encore::agent {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

/// Loads only what binding needs. Plugins, caches and the x86 backend, which visits every processor, cost more than
/// starting the ranks does.
Topology load_topology() {
  ::setenv("HWLOC_PLUGINS_PATH", "", 1);  // safe, since no thread has been started
  hwloc_topology_t handle = nullptr;
  if (hwloc_topology_init(&handle) != 0) fail_system("cannot start hwloc (try --bind-to none)");
  Topology topology(handle, hwloc_topology_destroy);
  hwloc_topology_set_components(handle, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  hwloc_topology_set_all_types_filter(handle, HWLOC_TYPE_FILTER_KEEP_NONE);
  hwloc_topology_set_type_filter(handle, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
  hwloc_topology_set_type_filter(handle, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
  // A NUMA node that is not a whole package hangs from a group, and would cover its parent's processors without it.
  hwloc_topology_set_type_filter(handle, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
  if (hwloc_topology_load(handle) != 0) fail_system("cannot read this machine's topology (try --bind-to none)");
  return topology;
}

/// The allowed part of each object of a type, in the topology's order, which keeps neighbours together.
std::vector<CpuList> allowed_parts(const Topology& topology, hwloc_obj_type_t type, const CpuList& allowed) {
  std::vector<CpuList> parts;
  hwloc_obj_t object = nullptr;
  while ((object = hwloc_get_next_obj_by_type(topology.get(), type, object)) != nullptr) {
    CpuList part;
    std::ranges::copy_if(allowed, std::back_inserter(part),
                         [object](int cpu) { return hwloc_bitmap_isset(object->cpuset, cpu) != 0; });
    if (!part.empty()) parts.push_back(std::move(part));
  }
  return parts;
}

/// Shares differ by at most one unit. With `first_only`, a rank gets just the first unit of its share.
std::vector<CpuList> deal(const std::vector<CpuList>& units, std::size_t ranks, bool first_only) {
  std::vector<CpuList> shares(ranks);
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    const std::size_t first = rank * units.size() / ranks;
    const std::size_t end = first_only ? first + 1 : (rank + 1) * units.size() / ranks;
    for (std::size_t unit = first; unit < end; ++unit) std::ranges::copy(units[unit], std::back_inserter(shares[rank]));
    std::ranges::sort(shares[rank]);
  }
  return shares;
}

void widen(std::vector<CpuList>& shares, const std::vector<CpuList>& domains) {
  for (CpuList& share : shares) {
    const auto home = std::ranges::find_if(
        domains, [&share](const CpuList& domain) { return std::ranges::binary_search(domain, share.front()); });
    share = home != domains.end() ? *home : CpuList{};
  }
}

/// None if they cannot be read.
CpuList allowed_cpus(pid_t thread) {
  std::vector<cpu_set_t> sets(1);
  while (::sched_getaffinity(thread, sets.size() * sizeof(cpu_set_t), sets.data()) != 0) {
    if (errno != EINVAL) return {};
    sets.resize(2 * sets.size());
  }
  CpuList cpus;
  for (int cpu = 0; cpu < static_cast<int>(sets.size()) * CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu % CPU_SETSIZE, &sets[cpu / CPU_SETSIZE])) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace

Placement place_ranks(int ranks, BindTo bind_to, const CpuList& allowed) {
  const auto count = static_cast<std::size_t>(ranks);
  Placement placement{std::vector<CpuList>(count), count <= allowed.size()};
  if (!placement.has_own_core || bind_to == BindTo::none || (bind_to == BindTo::share && ranks == 1)) return placement;

  const Topology topology = load_topology();
  std::vector<CpuList> units;
  if (bind_to != BindTo::hwthread) units = allowed_parts(topology, HWLOC_OBJ_CORE, allowed);
  if (units.empty()) units = allowed_parts(topology, HWLOC_OBJ_PU, allowed);
  placement.has_own_core = count <= units.size();
  if (!placement.has_own_core) return placement;

  placement.cpus = deal(units, count, bind_to != BindTo::share);
  if (bind_to == BindTo::numa) widen(placement.cpus, allowed_parts(topology, HWLOC_OBJ_NUMANODE, allowed));
  if (bind_to == BindTo::package) widen(placement.cpus, allowed_parts(topology, HWLOC_OBJ_PACKAGE, allowed));
  return placement;
}

CpuList inherited_cpus() {
  CpuList cpus = allowed_cpus(0);
  if (cpus.empty()) fail_system("cannot read this process's processors");
  return cpus;
}

void move_threads(pid_t process, const CpuList& from, const CpuList& to) {
  const CpuMask mask(to.empty() ? inherited_cpus() : to);
  std::error_code error;  // the process has died
  std::filesystem::directory_iterator entry(text("/proc/", process, "/task"), error);
  for (; !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    const pid_t thread = std::stoi(entry->path().filename());
    if (from.empty() || std::ranges::includes(from, allowed_cpus(thread))) mask.bind(thread);
  }
}

CpuMask::CpuMask(const CpuList& cpus) : sets_(cpus.empty() ? 0 : cpus.back() / CPU_SETSIZE + 1) {
  for (const int cpu : cpus) CPU_SET(cpu % CPU_SETSIZE, &sets_[cpu / CPU_SETSIZE]);
}

}  // namespace encore::agent
