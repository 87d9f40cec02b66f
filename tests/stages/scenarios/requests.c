// What a fault means for persistent requests and matched messages. On three ranks.
#include "scenario.h"

static MPI_Request ring[2], reduction, partitioned;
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
    OK(MPI_Request_free(&reduction));
    OK(MPI_Request_free(&partitioned));
  }
  OK(advance_to(1));
  if (restarts > 0) return MPI_SUCCESS;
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
