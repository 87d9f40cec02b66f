// What the real code gets instead of the system: files, memory for shares, and a meter of its work.
#pragma once

#include <cstdint>
#include <string>

#include "support/descriptor.hpp"

namespace encore::simulation::nodes {

/// Every descriptor that the real code is given is one of these.
struct File : Descriptor {
  mutable std::string bytes;
};

/// The compiler has the real code count each basic block that it runs here.
inline std::int64_t operations = 0;

/// Real code that only the simulator calls costs nothing while one lives.
class Unmetered {
 public:
  Unmetered() = default;
  Unmetered(const Unmetered&) = delete;
  Unmetered& operator=(const Unmetered&) = delete;
  ~Unmetered() { operations = before_; }

 private:
  std::int64_t before_ = operations;
};

}  // namespace encore::simulation::nodes
