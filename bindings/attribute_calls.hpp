// Attributes of communicators: the program's callbacks, and the predefined keys.
#pragma once

#include <mpi.h>

#include <optional>

#include "bindings/process.hpp"

namespace encore::bindings {

int create_keyval(MPI_Comm_copy_attr_function* copy, MPI_Comm_delete_attr_function* destroy, void* extra_state);
std::optional<void*> find_attribute(Job& job, const mpi::Communicator& comm, int keyval);
/// Gives `duplicate` the attributes that the copy callbacks of `original` grant it.
Ref<mpi::Communicator> with_attributes_of(MPI_Comm original, Ref<mpi::Communicator> duplicate);

}  // namespace encore::bindings
