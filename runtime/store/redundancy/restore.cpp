#include "runtime/store/redundancy/restore.hpp"

#include <algorithm>
#include <utility>

#include "runtime/store/redundancy/field.hpp"
#include "support/error.hpp"
#include "support/files.hpp"

namespace encore::store::redundancy {
namespace {

constexpr std::size_t pieces_in_flight = 8;

}  // namespace

Restorer::Restorer(int node, Post& post, Vault::Host& host, const Code& kept, const protocol::Roster& now, Epoch epoch,
                   const std::vector<int>& ranks, std::set<int>& installed)
    : post_(post), host_(host), kept_(kept), now_(now), epoch_(epoch), installed_(installed) {
  for (const int rank : ranks) awaited_[kept.roster().node_of(rank)].insert(rank);
  for (const auto& entry : awaited_) {
    std::vector<int> holders = kept.holders(entry.first);
    std::erase_if(holders, [&](int holder) { return now.is_lost(holder); });
    invariant(!holders.empty(), "a lost node that is covered has a holder");
    const bool is_here = std::find(holders.begin(), holders.end(), node) != holders.end();
    post_.send(is_here ? node : holders.front(), {.topic = Topic::ask_manifest, .subject = entry.first});
  }
}

void Restorer::take_manifest(int node, int owner, std::string_view body) {
  const auto ranks = awaited_.find(owner);
  expect(ranks != awaited_.end(), node, "it answers no request");
  manifests_[owner] = redundancy::take_manifest(body, node, kept_.roster().ranks_on(owner));
  expect(body.empty(), node, "its list of ranks is too long");
  std::uint64_t start = 0;
  for (const Entry& entry : manifests_[owner]) {
    if (ranks->second.contains(entry.rank)) wanted_.push_back({entry.rank, owner, start, entry.bytes});
    start += entry.bytes;
  }
  awaited_.erase(ranks);
}

bool Restorer::advance() {
  for (int step = 0; !wanted_.empty() && pieces_.size() < pieces_in_flight; ++step) {
    if (step == pieces_per_turn) return true;
    Wanted& wanted = wanted_.front();
    if (wanted.asked == 0) images_[wanted.rank] = {&host_.room_for(wanted.rank, wanted.bytes), wanted.bytes};
    if (wanted.bytes == 0) {
      write(wanted.rank, 0, {});
    } else {
      ask(wanted);
    }
    if (wanted.asked < wanted.bytes) continue;
    wanted_.pop_front();
    recipe_ = {};
  }
  return false;
}

void Restorer::ask(Wanted& wanted) {
  if (recipe_.bytes == 0) {
    recipe_ = kept_.recipe(wanted.owner, manifests_[wanted.owner], wanted.start + wanted.asked, now_);
  }
  const auto bytes = std::min<std::uint64_t>({recipe_.bytes, wanted.bytes - wanted.asked, piece_bytes});
  const Head request{.topic = Topic::ask_share,
                     .offset = recipe_.offset,
                     .bytes = bytes,
                     .subject = recipe_.share,
                     .ticket = next_ticket_++};
  pieces_[request.ticket] = {wanted.rank, wanted.asked, bytes, recipe_.sources, {}};
  for (const Recipe::Source source : recipe_.sources) post_.send(source.node, request);
  wanted.asked += bytes;
  recipe_.offset += bytes;
  recipe_.bytes -= bytes;
}

void Restorer::take_share(int node, std::uint32_t ticket, std::string_view bytes) {
  const auto found = pieces_.find(ticket);
  expect(found != pieces_.end(), node, "it answers no request");
  Piece& piece = found->second;
  const auto source = std::find_if(piece.sources.begin(), piece.sources.end(),
                                   [&](Recipe::Source candidate) { return candidate.node == node; });
  expect(source != piece.sources.end(), node, "it answers no request");
  const bool is_copy = piece.sum.empty() && piece.sources.size() == 1 && source->factor == 1;
  expect(is_copy ? bytes.size() == piece.bytes : bytes.size() <= piece.bytes, node, "its size is not that asked for");
  if (is_copy) {
    write(piece.rank, piece.offset, bytes);
  } else {
    if (piece.sum.empty() && !idle_sums_.empty()) {
      piece.sum = std::move(idle_sums_.back());
      idle_sums_.pop_back();
      piece.sum.clear();
    }
    piece.sum.resize(piece.bytes);
    add_multiple(piece.sum.data(), bytes, source->factor);
    piece.sources.erase(source);
    if (!piece.sources.empty()) return;
    write(piece.rank, piece.offset, piece.sum);
    idle_sums_.push_back(std::move(piece.sum));
  }
  pieces_.erase(found);
}

void Restorer::write(int rank, std::uint64_t offset, std::string_view bytes) {
  Arriving& image = images_.at(rank);
  write_at(*image.file, offset, std::as_bytes(std::span(bytes.data(), bytes.size())), "a checkpoint buffer");
  image.missing -= bytes.size();
  if (image.missing > 0) return;
  host_.install(rank, epoch_);
  installed_.insert(rank);
  images_.erase(rank);
}

void Lender::take_request(int node, const Head& request) {
  expect(kept_.manifests.contains(request.topic == Topic::ask_manifest ? request.subject : node_), node,
         "it asks for what this node does not have");
  expect(request.bytes <= piece_bytes, node, "it asks for too much");
  std::deque<Head>& requests = requests_[node];
  expect(requests.size() < pieces_in_flight + kept_.manifests.size(), node, "it asks for too much");
  requests.push_back(request);
}

bool Lender::advance() {
  int served = 0;
  for (std::size_t stuck = 0; stuck < requests_.size();) {
    if (served == pieces_per_turn) return true;
    auto next = requests_.upper_bound(last_served_);
    if (next == requests_.end()) next = requests_.begin();
    const int asker = last_served_ = next->first;
    if (!post_.has_room(asker)) {
      ++stuck;
      continue;
    }
    const Head request = next->second.front();
    next->second.pop_front();
    if (next->second.empty()) requests_.erase(next);
    if (request.topic == Topic::ask_manifest) {
      post_.send(asker, {.topic = Topic::manifest, .subject = request.subject},
                 encode(kept_.manifests.at(request.subject)));
    } else {
      post_.send(asker, {.topic = Topic::share, .ticket = request.ticket}, {}, read(asker, request));
    }
    ++served;
    stuck = 0;
  }
  return false;
}

std::string_view Lender::read(int asker, const Head& request) {
  if (const auto share = kept_.shares.find(request.subject); share != kept_.shares.end()) {
    const std::string_view contents = share->second->contents();
    return contents.substr(std::min<std::uint64_t>(request.offset, contents.size()), request.bytes);
  }
  const Manifest& manifest = kept_.manifests.at(node_);
  const std::optional<Term> term = kept_.code->own_term(node_, request.subject, manifest);
  if (!term) reject(asker, "it asks for what this node does not have");
  if (!stream_) {
    Stream stream(host_, kept_.code->roster().ranks_on(node_), kept_.epoch);
    if (encode(stream.manifest()) != encode(manifest)) {
      fail(ErrorClass::intern, "node ", node_, "'s images of epoch ", number(kept_.epoch), " have changed in size");
    }
    stream_ = std::move(stream);
  }
  const std::uint64_t offset = std::min(request.offset, term->bytes);
  const std::span<char> piece = post_.scratch(std::min(request.bytes, term->bytes - offset));
  stream_->read(term->offset + offset, piece);
  return {piece.data(), piece.size()};
}

}  // namespace encore::store::redundancy
