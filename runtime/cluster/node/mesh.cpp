#include "runtime/cluster/node/mesh.hpp"

#include "runtime/cluster/wire/sockets.hpp"
#include "support/error.hpp"

namespace encore::cluster {
namespace {

bool is_full(const Link& link) { return link.unsent_bytes() >= std::size_t{1} << 20; }

}  // namespace

void Mesh::send(int node, std::string_view front, std::string_view rest, Frame::Kind kind) {
  if (shunned_.contains(node)) return;
  if (!outward_.contains(node)) {
    try {
      auto link = std::make_unique<Link>(loop_, begin_connecting(tree_.meshes.at(node), tree_.node_timeout),
                                         invitation_.secret, Link::Role::caller);
      link->send(encode(Intro{Intro::Purpose::mesh, invitation_.node}));
      outward_[node] = std::move(link);
    } catch (const Error& error) {
      return give_up(node, error.what());
    }
  }
  outward_[node]->send(front, rest, kind);
}

bool Mesh::has_room(int node) const {
  const auto found = outward_.find(node);
  return !shunned_.contains(node) && (found == outward_.end() || !is_full(*found->second));
}

void Mesh::give_up(int node, const std::string& cause) {
  if (shunned_.insert(node).second) line_.send(Unreachable{node, cause});
}

void Mesh::receive(const std::function<void(int, const Frame&)>& take) {
  for (Gate::Guest& guest : gate_.admit()) inward_.try_emplace(guest.intro.node, std::move(guest.link));
  for (const auto& [node, link] : inward_) {
    while (const std::optional<Frame> frame = link->receive()) {
      if (!shunned_.contains(node)) take(node, *frame);
    }
  }
  for (const auto& [node, link] : outward_) link->receive();  // the handshake, or the end
  for (auto* links : {&inward_, &outward_}) {
    for (const auto& [node, link] : *links) {
      if (link->is_closed()) give_up(node, link->cause());
    }
    std::erase_if(*links, [this](const auto& entry) { return shunned_.contains(entry.first); });
  }
}

bool Mesh::flush() {
  bool has_gained_room = false;
  for (const auto& [node, link] : outward_) {
    const bool was_full = is_full(*link);
    link->flush();
    has_gained_room |= was_full && !is_full(*link);
  }
  return has_gained_room;
}

}  // namespace encore::cluster
