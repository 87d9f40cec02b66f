// MPIX_Resilient_loop. The error handlers are left fatal: the loop must return faults all the same.
#include <stddef.h>

#include "scenario.h"

static MPI_Comm copy = MPI_COMM_NULL;
static int handled, handled_code;
static char* arguments[] = {"first", "second", NULL};

static void list_copy(MPIX_Handles* handles) { handles->comms = &copy, handles->comm_size = 1; }
static void take_copy(MPIX_Handles handles) { copy = handles.comms[0], free_arrays(handles); }

static void count_error(MPI_Comm* comm, int* code, ...) {
  handled += *comm != MPI_COMM_NULL;
  handled_code = *code;
}

static void make_copy(void) {
  OK(MPI_Comm_dup(MPI_COMM_WORLD, &copy));
  if (variant_is("handler")) {
    MPI_Errhandler counter;
    OK(MPI_Comm_create_errhandler(count_error, &counter));
    OK(MPI_Comm_set_errhandler(copy, counter));
    OK(MPI_Errhandler_free(&counter));
  }
  OK(MPIX_Serialize_handles());
}

static int main_loop(int argc, char** argv, int at_epoch, int* done) {
  const MPI_Comm before = copy;
  CHECK(argc == 2 && argv == arguments && !*done);
  enter(at_epoch);
  epoch == 0 ? make_copy() : OK(MPIX_Deserialize_handles());
  CHECK(copy != before);
  TRY(advance_to(2));
  if (restarts < 3) {
    const MPI_Comm first_to_fail[] = {MPI_COMM_WORLD, copy, MPI_COMM_SELF};
    fault(2);
    for (int i = 0; i < 3; i++) RELOADS(MPI_Barrier(first_to_fail[(restarts + i) % 3]));
    CHECK_EQUAL(handled, 0);
    return MPIX_TRY_RELOAD;
  }
  if (!variant_is("")) {
    CHECK_EQUAL(MPI_Send(NULL, 0, MPI_INT, size, 0, copy), MPI_ERR_RANK);
    CHECK(handled == 1 && handled_code == MPI_ERR_RANK);
  }
  TRY(finish());
  *done = 1;
  return MPI_SUCCESS;
}

static void run_loop(void) {
  OK(MPIX_Resilient_loop(main_loop, 2, arguments));
  note("returned");
}

DECLARE_SCENARIO(c_loop, .loop = run_loop, .list = list_copy, .take = take_copy, .fatal = true)
