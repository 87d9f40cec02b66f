// Prints the microseconds of an MPIX_Checkpoint_write with unchanged handles, of the same after a call of
// MPIX_Serialize_handles, and of an 8-byte MPI_Allreduce. Usage: checkpoint BATCH_MS
#include <stdio.h>

#include "timing.h"

static MPI_Comm comm;
static MPI_Datatype type;

static void list_handles(MPIX_Handles* handles) {
  *handles = (MPIX_Handles){.comms = &comm, .comm_size = 1, .types = &type, .datatype_size = 1};
}

static void write_checkpoint(void) { MPIX_Checkpoint_write(); }

static void serialize_and_write(void) {
  MPIX_Serialize_handles();
  MPIX_Checkpoint_write();
}

static void allreduce(void) {
  const double term = 1;
  double sum;
  MPI_Allreduce(&term, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
  if (argc != 2) return fputs("usage: checkpoint BATCH_MS\n", stderr), 2;
  const double batch_us = atof(argv[1]) * 1e3;
  int rank, size, epoch, periodic = 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPIX_Serialize_handler_register(list_handles);
  MPIX_Get_fault_epoch(&epoch);
  MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &comm);
  MPI_Type_vector(16, 1, 16, MPI_DOUBLE, &type);
  MPI_Type_commit(&type);
  MPIX_Serialize_handles();

  const double write_us = time_per_operation_us(write_checkpoint, batch_us);
  const double both_us = time_per_operation_us(serialize_and_write, batch_us);
  const double allreduce_us = time_per_operation_us(allreduce, batch_us);
  if (rank == 0) printf("%.6f %.6f %.6f\n", write_us, both_us, allreduce_us);
  return MPI_Finalize();
}
