// What one task leaves with a node.
#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "runtime/store/redundancy/block.hpp"
#include "runtime/store/redundancy/code.hpp"
#include "runtime/store/redundancy/manifest.hpp"

namespace encore::store::redundancy {

/// By number. The kept task and the present one have in common the copies that have not changed.
using Shares = std::map<int, std::shared_ptr<Block>>;

struct Holding {
  std::uint64_t task = 0;
  std::shared_ptr<const Code> code;  // null if there is no task
  Epoch epoch{};
  std::map<int, Manifest> manifests;  // of this node, and of the owners whose shares it holds
  Shares shares;
};

}  // namespace encore::store::redundancy
