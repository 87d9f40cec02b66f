#include "tests/runtime/redundancy/vault_rig.hpp"

#include <iterator>
#include <stdexcept>

#include "support/error.hpp"
#include "support/files.hpp"
#include "support/memory.hpp"

namespace encore::store::redundancy {
namespace {

std::shared_ptr<const protocol::Layout> layout_of(const std::vector<int>& ranks_by_node) {
  const int nodes = static_cast<int>(ranks_by_node.size());
  std::vector<int> homes;
  for (int node = 0; node < nodes; ++node) homes.insert(homes.end(), ranks_by_node[node], node);
  return std::make_shared<protocol::Layout>(homes, nodes, 16);
}

}  // namespace

class Rig::Node final : public Vault::Host {
 public:
  struct File {
    Descriptor file;
    std::uint64_t bytes = 0;
    Epoch from{};
    bool is_whole = true;
  };

  Node(Rig& rig, int node)
      : rig_(rig), node_(node), roster_(rig.roster_), vault(Vault::create(rig.redundancy_, node, *this)) {}

  static File file_of(const Version& version) {
    if (version.from == Epoch{0}) return {};
    File file{create_memory_file("image", 0), version.bytes.size(), version.from};
    write_at(file.file, 0, std::as_bytes(std::span(version.bytes)), "an image");
    return file;
  }

  Vault::Image image(int rank, Epoch epoch) override {
    const File& file = epoch > kept_epoch_ && staged.contains(rank) ? staged.at(rank) : files.at(rank);
    invariant(file.is_whole, "only a whole image is read");
    return {file.file ? &file.file : nullptr, file.bytes, file.from};
  }

  const Descriptor& room_for(int rank, std::uint64_t bytes) override {
    if (bytes > std::uint64_t{1} << 30) fail(ErrorClass::no_mem, "too little memory");
    files[rank] = {create_memory_file("image", bytes), bytes, Epoch{0}, false};
    return files[rank].file;
  }

  void install(int rank, Epoch epoch) override {
    files.at(rank).from = epoch;
    files.at(rank).is_whole = true;
  }

  void send(int node, std::string_view head, std::string_view body) override {
    const std::size_t bytes = head.size() + body.size();
    invariant(node != node_ && !roster_.is_lost(node), "a message is for another living node");
    invariant(bytes <= (has_room(node) ? Vault::max_message_bytes : 64), "a long message waits for room");
    rig_.bytes_sent[{node_, node}] += bytes;
    ++rig_.messages_sent;
    if (rig_.roster_.is_lost(node)) return;
    Link& link = rig_.links_[{node_, node}];
    link.messages.emplace_back().append(head).append(body);
    link.bytes += bytes;
  }

  [[nodiscard]] bool has_room(int node) const override {
    const auto link = rig_.links_.find({node_, node});
    return link == rig_.links_.end() || link->second.bytes < link_bytes;
  }

  [[nodiscard]] bool is_done() const { return is_informed() && is_started_ && vault->is_done(); }
  [[nodiscard]] bool can_step() const { return is_woken || !is_informed() || !is_started_; }

  void step() {
    if (is_woken && (rig_.below(2) == 0 || (is_informed() && is_started_))) {
      is_woken = vault->advance();
      return;
    }
    if (!is_informed()) return follow();
    is_woken = is_started_ = true;
    rig_.is_rebuild_ ? vault->rebuild(rig_.epoch_) : vault->protect(successor(rig_.epoch_));
  }

  void follow() {
    is_woken = true;
    roster_ = rig_.roster_;
    vault->follow(rig_.orders_, roster_);
    if (std::exchange(task_, rig_.orders_.task) == rig_.orders_.task) return;
    is_started_ = false;
    kept_epoch_ = rig_.epoch_;
    staged.clear();
    for (const int rank : roster_.ranks_on(node_)) {
      if (rig_.staged_.contains(rank)) staged[rank] = file_of(rig_.staged_[rank]);
    }
  }

 private:
  [[nodiscard]] bool is_informed() const {
    return task_ == rig_.orders_.task && roster_.losses().size() == rig_.roster_.losses().size();
  }

  Rig& rig_;
  int node_;
  protocol::Roster roster_;
  std::uint64_t task_ = 0;
  Epoch kept_epoch_{};
  bool is_started_ = false;

 public:
  std::map<int, File> files;  // by rank
  std::map<int, File> staged;
  std::unique_ptr<Vault> vault;
  bool is_woken = false;
};

Rig::Rig(Redundancy redundancy, const std::vector<int>& ranks_by_node, unsigned seed)
    : redundancy_(redundancy), random_(seed), roster_(layout_of(ranks_by_node)), committed_(roster_.layout().ranks()) {
  // Its length is prime, so a piece in the wrong place shows.
  for (noise_.reserve(4099); noise_.size() < 4099;) noise_.push_back(static_cast<char>(random_()));
  for (int node = 0; node < roster_.layout().nodes(); ++node) nodes_[node] = std::make_unique<Node>(*this, node);
  for (int rank = 0; rank < roster_.layout().ranks(); ++rank) nodes_[roster_.node_of(rank)]->files[rank] = {};
}

Rig::~Rig() = default;

void Rig::begin(bool is_rebuild) {
  orders_.task += 1 + below(3);
  is_rebuild_ = is_rebuild;
  staged_.clear();
  bytes_sent.clear();
  messages_sent = 0;
}

void Rig::attempt(const std::map<int, std::size_t>& sizes) {
  begin(false);
  for (const auto& [rank, size] : sizes) {
    Version& version = staged_[rank] = {noise_.substr(below(noise_.size())), successor(epoch_)};
    while (version.bytes.size() < size) version.bytes += noise_;
    version.bytes.resize(size);
  }
}

void Rig::lose(int node) {
  roster_.apply(roster_.plan_loss(node));
  nodes_.erase(node);
  // Some of what it has sent may still arrive.
  std::erase_if(links_, [&](const auto& link) {
    return link.first.second == node || (link.first.first == node && below(2) == 0);
  });
}

void Rig::rebuild() { begin(true); }

void Rig::reload() {
  orders_.kept_task = 0;
  begin(true);
  for (const auto& [number, node] : nodes_) {
    node->follow();
    for (const int rank : roster_.ranks_on(number)) node->files[rank] = Node::file_of(committed_[rank]);
  }
}

void Rig::deliver(std::pair<int, int> ends) {
  Link& link = links_.at(ends);
  std::string message = std::move(link.messages.front());
  link.messages.pop_front();
  link.bytes -= message.size();
  if (link.messages.empty()) links_.erase(ends);
  if (nodes_.contains(ends.first)) nodes_[ends.first]->is_woken = true;
  if (tamper) tamper(message);
  nodes_.at(ends.second)->is_woken = true;
  nodes_.at(ends.second)->vault->receive(ends.first, message);
}

bool Rig::run(std::size_t steps) {
  const int laggard = static_cast<int>(below(2 * nodes_.size()));  // it moves only when nothing else can
  std::vector<Node*> ready;
  for (; steps > 0; --steps) {
    if (!links_.empty() && below(3) != 0) {
      deliver(std::next(links_.begin(), static_cast<std::ptrdiff_t>(below(links_.size())))->first);
      continue;
    }
    ready.clear();
    bool is_done = true;
    for (const auto& [number, node] : nodes_) {
      is_done = is_done && node->is_done();
      if (number != laggard && node->can_step()) ready.push_back(node.get());
    }
    if (is_done) return true;
    if (!ready.empty()) {
      ready[below(ready.size())]->step();
    } else if (links_.empty()) {
      if (!nodes_.contains(laggard) || !nodes_[laggard]->can_step()) throw std::logic_error("the task is stuck");
      nodes_[laggard]->step();
    }
  }
  return false;
}

void Rig::keep() {
  run();
  orders_.kept_task = orders_.task;
  orders_.kept_losses = roster_.losses().size();
  for (const auto& [number, node] : nodes_) {
    while (node->vault->advance()) {
    }
    for (auto& [rank, file] : node->staged) node->files[rank] = std::move(file);
    node->staged.clear();
  }
  for (auto& [rank, version] : staged_) committed_[rank] = std::move(version);
  staged_.clear();
  if (!is_rebuild_) epoch_ = successor(epoch_);
}

std::vector<int> Rig::spoilt_ranks() const {
  std::vector<int> ranks;
  for (int rank = 0; rank < roster_.layout().ranks(); ++rank) {
    const std::map<int, Node::File>& files = nodes_.at(roster_.node_of(rank))->files;
    const auto found = files.find(rank);
    const bool is_whole = found != files.end() && found->second.is_whole;
    std::string bytes(is_whole ? found->second.bytes : 0, '\0');
    if (!bytes.empty()) read_at(found->second.file, 0, std::as_writable_bytes(std::span(bytes)), "an image");
    if (!is_whole || bytes != committed_[rank].bytes) ranks.push_back(rank);
  }
  return ranks;
}

}  // namespace encore::store::redundancy
