// What a fault means for persistent requests and matched messages. On three ranks.
#include "scenario.h"

static MPI_Request ring[2], reduction, partitioned, orphan;
static MPI_Message matched;
static int sent, received;

static void prepare_ring(void) {
  OK(MPI_Recv_init(&received, 1, MPI_INT, (rank + size - 1) % size, 77, MPI_COMM_WORLD, &ring[0]));
  OK(MPI_Send_init(&sent, 1, MPI_INT, (rank + 1) % size, 77, MPI_COMM_WORLD, &ring[1]));
}

SCENARIO(persistent_ring, .prologue = prepare_ring) {
  sent = 10 * restarts + rank;
  OK(MPI_Startall(2, ring));
  OK(MPI_Waitall(2, ring, MPI_STATUSES_IGNORE));
  CHECK_EQUAL(received, 10 * restarts + (rank + size - 1) % size);
  OK(advance_to(1));  // an inactive request is no obstacle
  if (restarts > 0) return MPI_SUCCESS;
  OK(MPI_Start(&ring[0]));
  fault(2);
  RELOADS(MPI_Wait(&ring[0], MPI_STATUS_IGNORE));
  return MPIX_TRY_RELOAD;
}

SCENARIO(stale_requests) {
  if (visits > 1) {
    CHECK_EQUAL(MPI_Start(&reduction), MPI_ERR_REQUEST);
    note("stale %s", error_text(MPI_ERR_REQUEST));
    CHECK_EQUAL(MPI_Start(&partitioned), MPI_ERR_REQUEST);
    CHECK_EQUAL(MPI_Mrecv(&received, 1, MPI_INT, &matched, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
    CHECK_EQUAL(MPI_Start(&orphan), MPI_ERR_COMM);
    OK(MPI_Request_free(&orphan));
    OK(MPI_Request_free(&reduction));
    OK(MPI_Request_free(&partitioned));
  }
  MPI_Session forgotten;  // which must not keep the job from ending
  OK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &forgotten));
  OK(MPI_Comm_attach_buffer(MPI_COMM_WORLD, MPI_BUFFER_AUTOMATIC, 0));
  OK(advance_to(1));
  if (restarts > 0) return MPI_SUCCESS;
  MPI_Comm gone;
  OK(MPI_Comm_dup(MPI_COMM_WORLD, &gone));
  OK(MPI_Recv_init(&received, 1, MPI_INT, 2, 0, gone, &orphan));
  OK(MPI_Comm_free(&gone));
  OK(MPI_Allreduce_init(&sent, &received, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &reduction));
  OK(MPI_Precv_init(&received, 1, 1, MPI_INT, 2, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &partitioned));
  OK(MPI_Send(&sent, 1, MPI_INT, rank, 78, MPI_COMM_WORLD));
  OK(MPI_Mprobe(rank, 78, MPI_COMM_WORLD, &matched, MPI_STATUS_IGNORE));
  CHECK_EQUAL(MPIX_Checkpoint_write(), MPI_ERR_PENDING);
  OK(MPI_Start(&partitioned));
  if (rank != 2) OK(MPI_Start(&reduction));
  fault(2);
  RELOADS(MPI_Wait(&reduction, MPI_STATUS_IGNORE));
  return MPIX_TRY_RELOAD;
}
