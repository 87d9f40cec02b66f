// Restoring: a moved rank's new node asks for its old node's manifest, and then for the image, a few pieces at a time.
// Those who answer only read what the kept task left, so a rebuild that is given up spoils nothing.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/store/redundancy/holding.hpp"
#include "runtime/store/redundancy/post.hpp"

namespace encore::store::redundancy {

class Restorer {
 public:
  /// Gives `ranks` their images of `epoch`, and adds each to `installed` once it has it.
  Restorer(int node, Post& post, Vault::Host& host, const Code& kept, const protocol::Roster& now, Epoch epoch,
           const std::vector<int>& ranks, std::set<int>& installed);

  [[nodiscard]] bool is_done() const { return awaited_.empty() && wanted_.empty() && images_.empty(); }
  void take_manifest(int node, int owner, std::string_view body);
  void take_share(int node, std::uint32_t ticket, std::string_view bytes);
  /// Returns whether it could ask for more at once.
  bool advance();

 private:
  struct Wanted {
    int rank;
    int owner;
    std::uint64_t start;  // in the owner's stream
    std::uint64_t bytes;
    std::uint64_t asked = 0;
  };
  struct Arriving {
    const Descriptor* file;
    std::uint64_t missing;
  };
  struct Piece {
    int rank;
    std::uint64_t offset;  // in the image
    std::uint64_t bytes;
    std::vector<Recipe::Source> sources;  // that have yet to answer
    std::string sum;                      // empty until one has
  };

  void ask(Wanted& wanted);
  void write(int rank, std::uint64_t offset, std::string_view bytes);

  Post& post_;
  Vault::Host& host_;
  const Code& kept_;
  const protocol::Roster& now_;
  Epoch epoch_;
  std::set<int>& installed_;
  std::map<int, std::set<int>> awaited_;  // ranks by owner, until its manifest comes
  std::map<int, Manifest> manifests_;
  std::deque<Wanted> wanted_;
  Recipe recipe_;                   // for what is next of the first in wanted_, unless it has no bytes left
  std::map<int, Arriving> images_;  // by rank
  std::map<std::uint32_t, Piece> pieces_;
  std::uint32_t next_ticket_ = 0;
  std::vector<std::string> idle_sums_;
};

/// Answers the restorers.
class Lender {
 public:
  Lender(int node, Post& post, Vault::Host& host, const Holding& kept)
      : node_(node), post_(post), host_(host), kept_(kept) {}

  void take_request(int node, const Head& request);
  /// Returns whether it could send more at once.
  bool advance();

 private:
  std::string_view read(int asker, const Head& request);

  int node_;
  Post& post_;
  Vault::Host& host_;
  const Holding& kept_;
  std::map<int, std::deque<Head>> requests_;  // by asker
  int last_served_ = -1;
  std::optional<Stream> stream_;
};

}  // namespace encore::store::redundancy
