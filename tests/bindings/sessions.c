// A program that never calls MPI_Init, and opens one session after another.
#include <mpi.h>
#include <stdio.h>

int main(void) {
  for (int round = 0; round < 2; round++) {
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    int ranks = 1, is_initialized;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, comm);
    MPI_Initialized(&is_initialized);
    printf("ranks %d initialized %d\n", ranks, is_initialized);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
  }
  return 0;
}
