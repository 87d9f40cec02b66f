// Requests for operations that the program carries out itself.
#pragma once

#include <mpi.h>

#include "bindings/process.hpp"

namespace encore::bindings {

struct RequestCallbacks {
  MPI_Grequest_query_function* query;
  MPI_Grequest_free_function* free;
  MPI_Grequest_cancel_function* cancel;
  void* state;
};

/// A recovery drops the request, and calls none of them.
mpi::Request& start_generalized(Job& job, const RequestCallbacks& callbacks);
void complete_generalized(Job& job, MPI_Request request);

}  // namespace encore::bindings
