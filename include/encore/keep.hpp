// Communicators, groups and datatypes that go into checkpoints by name, with no handler functions.
#pragma once

#include <mpi.h>

#include <string>

#include "error.hpp"

namespace encore {

#ifdef MPI_ABI_VERSION

inline void keep(const std::string& name, MPI_Comm comm) { detail::check(MPIX_Keep_comm(detail::c_name(name), comm)); }
inline void keep(const std::string& name, MPI_Group group) {
  detail::check(MPIX_Keep_group(detail::c_name(name), group));
}
inline void keep(const std::string& name, MPI_Datatype type) {
  detail::check(MPIX_Keep_type(detail::c_name(name), type));
}

inline void recall(const std::string& name, MPI_Comm& comm) {
  detail::check(MPIX_Recall_comm(detail::c_name(name), &comm));
}
inline void recall(const std::string& name, MPI_Group& group) {
  detail::check(MPIX_Recall_group(detail::c_name(name), &group));
}
inline void recall(const std::string& name, MPI_Datatype& type) {
  detail::check(MPIX_Recall_type(detail::c_name(name), &type));
}

#else  // every handle is an int, whose bits tell its kind

inline void keep(const std::string& name, int handle) {
  const auto is_like = [handle](int null_handle) { return ((handle ^ null_handle) & 0x3c000000) == 0; };
  if (is_like(MPI_COMM_NULL)) return detail::check(MPIX_Keep_comm(detail::c_name(name), handle));
  if (is_like(MPI_GROUP_NULL)) return detail::check(MPIX_Keep_group(detail::c_name(name), handle));
  if (is_like(MPI_DATATYPE_NULL)) return detail::check(MPIX_Keep_type(detail::c_name(name), handle));
  throw Error("what is to be kept as '" + name + "' is no communicator, group or datatype", MPI_ERR_ARG);
}

inline void recall(const std::string& name, int& handle) {
  int kind = MPIX_KEPT_NOTHING;
  detail::check(MPIX_Kept_kind(detail::c_name(name), &kind));
  if (kind == MPIX_KEPT_GROUP) return detail::check(MPIX_Recall_group(name.c_str(), &handle));
  if (kind == MPIX_KEPT_TYPE) return detail::check(MPIX_Recall_type(name.c_str(), &handle));
  detail::check(MPIX_Recall_comm(name.c_str(), &handle));  // it also explains an unknown name
}

#endif

}  // namespace encore
