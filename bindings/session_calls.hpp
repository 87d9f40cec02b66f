// Sessions. All of a process's sessions, and MPI_Init, share its one place in the job.
#pragma once

#include <array>
#include <string_view>

#include "bindings/handles.hpp"

namespace encore::bindings {

inline constexpr std::array<std::string_view, 2> process_sets{"mpi://WORLD", "mpi://SELF"};

mpi::Handle open_session(const mpi::Hints& hints, mpi::ErrorHandler& handler);
mpi::Hints describe_session(const Job& job);
Ref<mpi::Group> group_of_set(std::string_view name);
std::string_view set_name_at(int position);

/// Checks that a program's handler was made for that kind of object.
Ref<mpi::ErrorHandler> handler_for(mpi::ErrorHandler::Owner owner, mpi::ErrorHandler& handler);
/// Null for null.
Ref<mpi::Communicator> dressed(Ref<mpi::Communicator> comm, const mpi::Hints& hints, mpi::ErrorHandler& handler);
std::string_view string_tag_in(std::string_view tag);

}  // namespace encore::bindings
