#include "runtime/launch/slurm.hpp"

#include <algorithm>

#include "runtime/launch/lines.hpp"
#include "support/error.hpp"
#include "support/settings.hpp"
#include "transport/directory.hpp"

namespace encore::launch {
namespace {

std::string_view slurm_variable(const char* name) { return read_setting({name, ""}).value_or(""); }

/// Reads a list such as 2(x3),1. Empty unless it has a count for each of `nodes`.
std::vector<int> counts_by_node(const char* variable, std::size_t nodes) {
  const std::string_view list = slurm_variable(variable);
  std::vector<int> counts;
  if (list.empty()) return counts;
  for (const std::string_view part : split_list(list)) {
    const std::size_t open = part.ends_with(')') ? part.find("(x") : std::string_view::npos;
    const std::optional<int> count = whole_number(part.substr(0, open));
    const std::optional<int> times =
        open == std::string_view::npos ? 1 : whole_number(part.substr(open + 2, part.size() - open - 3));
    if (!count || !times || *count > transport::max_job_processes) {
      fail(ErrorClass::arg, variable, ": ", cited(part), " is not a count such as 4 or 4(x2)");
    }
    if (counts.size() + *times > nodes) return {};
    counts.insert(counts.end(), *times, *count);
  }
  if (counts.size() != nodes) counts.clear();
  return counts;
}

/// Within a step, SLURM_TASKS_PER_NODE is of the step's nodes, which may be fewer.
std::vector<int> tasks_by_node(std::size_t nodes) {
  std::vector<int> tasks = counts_by_node("SLURM_TASKS_PER_NODE", nodes);
  if (!tasks.empty()) return tasks;
  tasks = counts_by_node("SLURM_JOB_CPUS_PER_NODE", nodes);
  tasks.resize(nodes, 1);
  const int cpus_per_task = std::max(1, whole_number(slurm_variable("SLURM_CPUS_PER_TASK")).value_or(1));
  const std::optional<int> asked = whole_number(slurm_variable("SLURM_NTASKS_PER_NODE"));
  for (int& each : tasks) each = std::clamp(asked.value_or(each / cpus_per_task), 1, transport::max_job_processes);
  return tasks;
}

}  // namespace

HostList slurm_allocation() {
  const std::string_view names = slurm_variable("SLURM_JOB_NODELIST");
  HostList allocation;
  if (names.empty() || slurm_variable("SLURM_JOB_ID").empty()) return allocation;
  HostList nodes;
  add_listed_hosts(nodes, "SLURM_JOB_NODELIST", names);
  const std::vector<int> tasks = tasks_by_node(nodes.hosts().size());
  for (std::size_t node = 0; node < tasks.size(); ++node) allocation.add({nodes.hosts()[node].name, tasks[node]});
  return allocation;
}

std::string slurm_node() { return std::string(slurm_variable("SLURMD_NODENAME")); }

}  // namespace encore::launch
