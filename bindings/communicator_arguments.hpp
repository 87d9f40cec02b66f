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
    fail(ErrorClass::comm, "Encore has this call for intracommunicators only; see MPI_Intercomm_merge");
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
  return std::array{MPI_UNDEFINED, MPI_CART, MPI_GRAPH}[topology.index()];
}

/// Ranks are split by the node that they were launched on, so that a recovery changes no communicator (rule 8).
inline int color_of_split_type(Job& job, int split_type, const mpi::Hints& hints) {
  if (split_type == MPI_UNDEFINED) return mpi::undefined;
  if (split_type != MPI_COMM_TYPE_SHARED) {
    fail(ErrorClass::arg, "split_type is ", split_type, "; Encore has MPI_COMM_TYPE_SHARED and MPI_UNDEFINED");
  }
  const transport::Place& place = job.membership->directory().place(ProcessId{job.membership->seat().rank});
  const std::string* nodes = hints.find("encore_nodes");
  if (nodes == nullptr || *nodes == "launch") return place.home;  // so a recovery changes no communicator's members
  if (*nodes != "current") fail(ErrorClass::info_value, "encore_nodes is '", *nodes, "'; use launch or current");
  return place.node;
}

}  // namespace encore::bindings
