// The agent's side of the probes: it lays the tripwires for each rank that comes, and reads what the ranks counted.
#pragma once

#include "runtime/agent/node_plan.hpp"
#include "runtime/bootstrap/probes.hpp"

namespace encore::agent {

class ProbeDesk {
 public:
  ProbeDesk(Probing probing, int slots);

  void admit(int rank, int slot);
  void spend(std::size_t tripwire);
  [[nodiscard]] Doings doings(int slot) const;
  [[nodiscard]] const Descriptor& file() const { return probes_.file(); }

 private:
  Probing probing_;
  runtime::Probes probes_;
};

}  // namespace encore::agent
