// The blocking collectives that have a form in rounds on shared memory. Each returns false, at every member and
// having done nothing, when the call is better left to its schedule.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "mpi/coll/arguments.hpp"
#include "mpi/coll/rounds.hpp"

namespace encore::mpi {

class OnNode {
 public:
  explicit OnNode(Engine& engine) : rounds_(engine) {}

  bool run(Communicator& comm, const Barrier& call);
  bool run(Communicator& comm, const Broadcast& call);
  bool run(Communicator& comm, const Allgather& call);
  bool run(Communicator& comm, const Alltoall& call);
  bool run(Communicator& comm, const Reduce& call);
  bool run(Communicator& comm, const Allreduce& call);
  template <typename Other>
  bool run(Communicator& /*comm*/, const Other& /*call*/) {
    return false;
  }

  void reset() { rounds_.reset(); }

 private:
  static std::int64_t round_bytes(const Communicator& comm);
  void reduce_in_slices(Communicator& comm, const Operands& operands, bool wants_result);
  void reduce_contributions(const Communicator& comm, const Operands& operands, std::int64_t offset,
                            const std::byte* mine, std::span<std::byte> result);

  Rounds rounds_;
  std::vector<std::byte> partial_results_;
};

}  // namespace encore::mpi
