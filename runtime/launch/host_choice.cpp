#include "runtime/launch/host_choice.hpp"

#include <algorithm>

#include "runtime/launch/host_names.hpp"
#include "runtime/launch/slurm.hpp"
#include "support/error.hpp"

namespace encore::launch {
namespace {

bool is_here(const std::string& name) { return names_this_machine(name) || name == slurm_node(); }

class HostChooser {
 public:
  HostChooser(const HostRequest& request, Hosts& hosts) : request_(request), hosts_(hosts) {
    for (const HostRequest::Section& section : request.sections) {
      for (const Host& host : section.hosts.hosts()) {
        if (named_.find(host.name) == nullptr) named_.add(host);
      }
    }
    const auto is_remote = [](const Host& host) { return !is_here(host.name); };
    const auto has_remote = [&](const HostList& list) { return std::ranges::any_of(list.hosts(), is_remote); };
    renames_loopback_ =
        !has_launch_agent() && (has_remote(named_.empty() ? common_hosts() : named_) || has_remote(request.spares));
    for (Host spare : request.spares.hosts()) {
      spare.name = name_for_all(spare.name);
      spares_.add(spare);
    }
  }

  std::vector<int> choose() {
    const auto names_hosts = [](const HostRequest::Section& section) { return !section.hosts.empty(); };
    const bool fills_slots = request_.sections.size() == 1 || std::ranges::all_of(request_.sections, names_hosts);
    Placement placement(request_.order);
    std::vector<int> ranks;
    for (const HostRequest::Section& section : request_.sections) {
      const HostList list = working_hosts(names_hosts(section) ? selected(section.hosts) : common_hosts());
      std::int64_t slots = 0;
      for (const Host& host : list.hosts()) slots += host.slots;
      if (slots == 0) fail(ErrorClass::arg, "no host has a slot", spares_.empty() ? "" : ", other than the spare ones");
      const std::int64_t count = section.ranks ? *section.ranks : fills_slots ? slots : 1;
      placement.place(count, list);
      ranks.push_back(static_cast<int>(count));
    }
    hosts_.names = placement.names();
    hosts_.homes = placement.homes();
    check_redundancy();
    for (const Host& spare : spares_.hosts()) hosts_.names.push_back(spare.name);
    choose_starter();
    if (hosts_.names.size() == 1 && !has_launch_agent() && is_here(hosts_.names.front())) hosts_.names.clear();
    return ranks;
  }

 private:
  [[nodiscard]] bool has_launch_agent() const { return hosts_.starter.kind == Starter::Kind::given; }

  /// Those of the sections that name none.
  [[nodiscard]] HostList common_hosts() const {
    for (const HostList* list : {&request_.hostfile, &named_, &allocation_}) {
      if (!list->empty()) return *list;
    }
    HostList alone;
    alone.add({own_host_name()});
    return alone;
  }

  /// Beside a hostfile, --host picks from it.
  [[nodiscard]] HostList selected(const HostList& own) const {
    if (request_.hostfile.empty()) return own;
    HostList list;
    for (const Host& host : own.hosts()) {
      const Host* filed = request_.hostfile.find(host.name);
      if (filed == nullptr) fail(ErrorClass::arg, "--host names ", host.name, ", which is not in the hostfile");
      list.add({filed->name, host.is_counted ? host.slots : filed->slots, true, filed->max_slots});
    }
    return list;
  }

  [[nodiscard]] HostList working_hosts(const HostList& listed) const {
    HostList merged;
    for (Host host : listed.hosts()) {
      host.name = name_for_all(host.name);
      if (spares_.find(host.name) == nullptr && host.slots > 0) merged.add(host);
    }
    HostList list;
    for (Host host : merged.hosts()) {
      host.slots = request_.ranks_per_node.value_or(host.slots);
      if (host.max_slots && host.slots > *host.max_slots) {
        fail(ErrorClass::arg, host.name, " has max_slots=", *host.max_slots, ", too few for ", host.slots, " ranks");
      }
      list.add(host);
    }
    return list;
  }

  /// An agent on another machine may be the one to start it, and there a loopback name would mean that machine.
  [[nodiscard]] std::string name_for_all(const std::string& name) const {
    if (!renames_loopback_ || !is_loopback(name)) return name;
    return slurm_node().empty() ? own_host_name() : slurm_node();
  }

  void check_redundancy() const {
    const store::Redundancy redundancy = hosts_.redundancy;
    if (redundancy.kind == store::Redundancy::Kind::reed_solomon && std::ssize(hosts_.names) <= redundancy.parities) {
      fail(ErrorClass::arg, "--redundancy rs:", redundancy.parities, " needs ranks on at least ",
           redundancy.parities + 1, " nodes, not ", hosts_.names.size());
    }
  }

  void choose_starter() {
    const auto is_allocated = [this](const std::string& name) {
      const Host* node = allocation_.find(name);
      return node != nullptr && node->name == name;
    };
    if (!has_launch_agent() && std::ranges::all_of(hosts_.names, is_allocated)) {
      hosts_.starter.kind = Starter::Kind::srun;
    }
    for (const std::string& name : hosts_.names) {
      if (name.find('@') != std::string::npos && !runs_remote_shell(hosts_.starter)) {
        fail(ErrorClass::arg, name, " names a user, which only ssh takes");
      }
    }
  }

  const HostRequest& request_;
  Hosts& hosts_;
  HostList allocation_ = slurm_allocation();
  HostList named_;  // by --host, in any section
  HostList spares_;
  bool renames_loopback_ = false;
};

}  // namespace

std::vector<int> choose_hosts(const HostRequest& request, Hosts& hosts) { return HostChooser(request, hosts).choose(); }

}  // namespace encore::launch
