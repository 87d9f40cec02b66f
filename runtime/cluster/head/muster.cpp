#include "runtime/cluster/head/muster.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "runtime/launch/host_names.hpp"
#include "support/duration.hpp"
#include "support/text.hpp"
#include "transport/shm/layout.hpp"

namespace encore::cluster {
namespace {

int ranks_of_fullest(const protocol::Layout& layout) {
  std::size_t most = 0;
  for (int node = 0; node < layout.nodes(); ++node) most = std::max(most, layout.residents(node).size());
  return static_cast<int>(most);
}

}  // namespace

int room_on_a_node(const protocol::Layout& layout) {
  return std::min({layout.ranks(), int{shm::max_processes}, std::max(64, 4 * ranks_of_fullest(layout))});
}

Muster::Muster(agent::EventLoop& loop, Lines& lines, Recruits& recruits, const launch::Hosts& hosts,
               const protocol::Roster& roster, const agent::Secret& secret, Briefing briefing)
    : lines_(lines),
      recruits_(recruits),
      hosts_(hosts),
      roster_(roster),
      briefing_(std::move(briefing)),
      invitation_{secret, 0, {}, 0, own_network(), hosts.interface, hosts.launch_timeout},
      gate_(loop, choose_addresses(), secret, hosts.names.size()),
      limit_(loop, [] {}),
      stages_(hosts.names.size()),
      greetings_(hosts.names.size()) {
  invitation_.port = gate_.port();
  limit_.start(hosts.launch_timeout);
  recruit_below(protocol::Roster::coordinator);
}

/// Returns the one to listen on, or none for all. A login node may lack the interface that the others have.
std::string Muster::choose_addresses() {
  std::vector<std::string>& addresses = invitation_.addresses;
  if (const std::optional<std::string> chosen =
          hosts_.interface.empty() ? std::nullopt : address_on(hosts_.interface)) {
    return addresses.emplace_back(*chosen);
  }
  const bool has_own_names = hosts_.starter.kind == launch::Starter::Kind::ranks;  // which containers may share
  if (has_own_names || !std::ranges::all_of(hosts_.names, launch::names_this_machine)) addresses = outward_addresses();
  addresses.emplace_back(loopback_address);
  return addresses.size() == 1 ? loopback_address : "";
}

/// Slurm kills all that a step leaves behind, so with srun a node's loss would take the nodes below it.
void Muster::recruit_below(int parent) {
  const bool is_root = parent == protocol::Roster::coordinator;
  std::vector<int> nodes = roster_.children(parent);
  for (int node = 0; is_root && node < std::ssize(stages_); ++node) {
    using Kind = launch::Starter::Kind;
    const bool is_flat = hosts_.starter.kind == Kind::srun || hosts_.starter.kind == Kind::ranks;
    if (is_flat || launch::starts_directly(hosts_.starter, hosts_.names[node])) nodes.push_back(node);
  }
  Recruit order{hosts_.starter, {}};
  for (const int node : nodes) {
    if (stages_[node] != Stage::waiting) continue;
    stages_[node] = Stage::started;
    order.hosts[node] = hosts_.names[node];
  }
  if (is_root) return recruits_.start(order, invitation_);
  if (!order.hosts.empty()) lines_.send(parent, order);
}

void Muster::admit() {
  for (Gate::Guest& guest : gate_.admit()) lines_.connect(std::move(guest));
}

void Muster::take(int node, const Greeting& greeting) {
  stages_[node] = Stage::joined;
  greetings_[node] = greeting;
  recruit_below(node);
  if (++joined_ == stages_.size()) brief_all();
}

void Muster::brief_all() {
  const protocol::Layout& layout = roster_.layout();
  const int fullest = ranks_of_fullest(layout);
  const int room = room_on_a_node(layout);
  const std::vector<agent::CpuShare> shares = share_cpus(fullest);
  find_meshes();
  for (int node = 0; node < layout.nodes(); ++node) {
    const auto residents = static_cast<int>(layout.residents(node).size());
    briefing_.size = {layout.ranks(), layout.nodes(), residents != 0 ? residents : fullest, room};
    briefing_.cpus = shares[node];
    lines_.send(node, briefing_);
  }
}

/// An agent that reached us on loopback gets the address by which the others did.
void Muster::find_meshes() {
  std::string outward;
  for (int node = 0; node < std::ssize(greetings_); ++node) {
    const bool is_afar = lines_.is_open(node) && !launch::is_loopback(greetings_[node].mesh.address);
    if (is_afar && outward.empty()) outward = lines_.own_address(node);
  }
  for (const Greeting& greeting : greetings_) {
    Endpoint& mesh = briefing_.tree.meshes.emplace_back(greeting.mesh);
    if (!outward.empty() && launch::is_loopback(mesh.address)) mesh.address = outward;
  }
}

std::vector<agent::CpuShare> Muster::share_cpus(int spare_ranks) const {
  std::map<std::pair<std::string, agent::CpuList>, int> totals;
  const auto total_of = [&](int node) -> int& { return totals[{greetings_[node].machine, greetings_[node].cpus}]; };
  const auto ranks_of = [this](int node) { return static_cast<int>(roster_.layout().residents(node).size()); };
  std::vector<agent::CpuShare> shares(greetings_.size());
  for (int node = 0; node < std::ssize(shares); ++node) {
    shares[node].first = total_of(node);
    total_of(node) += ranks_of(node);
  }
  for (int node = 0; node < std::ssize(shares); ++node) {
    shares[node].ranks = total_of(node) + (ranks_of(node) == 0 ? spare_ranks : 0);
  }
  return shares;
}

std::optional<std::string> Muster::failure() {
  if (std::optional<std::string> failure = recruits_.failure()) return failure;
  return limit_.is_running() ? std::nullopt : std::optional(name_latecomers());
}

std::string Muster::name_latecomers() const {
  constexpr int most_named = 8;
  const Stage late = joined_ == stages_.size() ? Stage::joined : Stage::started;
  std::string names;
  std::string words;
  int count = 0;
  for (int node = 0; node < std::ssize(stages_); ++node) {
    if (stages_[node] != late || ++count > most_named) continue;
    names += text(count > 1 ? ", " : "", hosts_.names[node]);
    if (words.empty()) words = recruits_.last_words(node);
  }
  if (count > most_named) names += text(" and ", count - most_named, " more");
  return text(count == 1 ? "host " : "hosts ", names, " did not join within ", in_seconds(hosts_.launch_timeout),
              " (--launch-timeout)", words);
}

bool Muster::is_done() const { return std::ranges::count(stages_, Stage::ready) == std::ssize(stages_); }

}  // namespace encore::cluster
