// Checks and conversions of communicators, ranks, groups and topologies.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "bindings/handles.hpp"

namespace encore::bindings {

inline mpi::Communicator& comm_in(MPI_Comm c) {
  auto& comm = object_in<mpi::Communicator>(c);
  if (comm.is_stale) [[unlikely]] {
    fail(ErrorClass::comm,
         "the communicator is stale: it was made inside the loop, before a recovery; free it, and take the one that "
         "MPIX_Deserialize_handles gives");
  }
  return comm;
}

inline mpi::Communicator& intracomm_in(MPI_Comm c) {
  mpi::Communicator& comm = comm_in(c);
  if (comm.is_inter()) [[unlikely]] {
    fail(ErrorClass::comm, "this call is not for intercommunicators; see MPI_Intercomm_merge");
  }
  return comm;
}

inline mpi::Communicator& intercomm_in(MPI_Comm c) {
  mpi::Communicator& comm = comm_in(c);
  if (!comm.is_inter()) fail(ErrorClass::comm, "the communicator is no intercommunicator");
  return comm;
}

inline int member_in(const mpi::Communicator& comm, int rank, const char* name, ErrorClass error) {
  if (static_cast<unsigned>(rank) >= static_cast<unsigned>(comm.peers().size())) [[unlikely]] {
    fail(error, name, " is ", rank, ", but the communicator has ranks 0 to ", comm.peers().size() - 1);
  }
  return rank;
}

inline int root_in(const mpi::Communicator& comm, int rank, const char* name) {
  if (comm.is_inter() && rank == MPI_ROOT) return mpi::root_is_self;
  if (comm.is_inter() && rank == MPI_PROC_NULL) return mpi::proc_null;
  return member_in(comm, rank, name, ErrorClass::root);
}

inline ProcessId process_in(const mpi::Group& group, int rank, const char* name) {
  if (rank < 0 || rank >= group.size())
    fail(ErrorClass::rank, name, " is ", rank, ", but its group has ", group.size());
  return group[rank];
}

inline int dest_in(const mpi::Communicator& comm, int rank) {
  return rank == MPI_PROC_NULL ? mpi::proc_null : member_in(comm, rank, "dest", ErrorClass::rank);
}

inline int source_in(const mpi::Communicator& comm, int rank) {
  if (rank == MPI_ANY_SOURCE) return mpi::any_source;
  return rank == MPI_PROC_NULL ? mpi::proc_null : member_in(comm, rank, "source", ErrorClass::rank);
}

inline mpi::Hints hints_in(MPI_Info info) {
  return info == MPI_INFO_NULL ? mpi::Hints() : object_in<mpi::Info>(info).hints;
}

inline std::vector<mpi::RankRange> ranges_in(int (*triples)[3], int count, const char* name) {
  std::vector<mpi::RankRange> ranges;
  for (const auto& triple : array_in(triples, count, name)) ranges.push_back(std::to_array(triple));
  return ranges;
}

inline void translate_group_ranks(const mpi::Group& from, std::span<const int> ranks, const mpi::Group& to,
                                  std::span<int> translated) {
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    translated[i] = ranks[i] == MPI_PROC_NULL ? MPI_PROC_NULL : translate_rank(from, ranks[i], to);
  }
}

inline int comparison_out(mpi::Comparison comparison) {
  return std::array{MPI_IDENT, MPI_CONGRUENT, MPI_SIMILAR, MPI_UNEQUAL}[number(comparison)];
}

inline int topology_kind_out(const mpi::Topology& topology) {
  return std::array{MPI_UNDEFINED, MPI_CART, MPI_GRAPH, MPI_DIST_GRAPH}[topology.index()];
}

}  // namespace encore::bindings
