// Repeats one collective, for test_traffic.py: one_call bcast|allgather|integers|reals|shares BYTES TIMES
// BYTES is the size of the whole data. `integers` and `reals` are allreduces, and `shares` is a reduce-scatter.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static void call(const char* name, void* data, int count) {
  int size;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (strcmp(name, "bcast") == 0) {
    MPI_Bcast(data, count, MPI_DOUBLE, 1, MPI_COMM_WORLD);
  } else if (strcmp(name, "allgather") == 0) {
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, data, count / size, MPI_DOUBLE, MPI_COMM_WORLD);
  } else if (strcmp(name, "shares") == 0) {
    MPI_Reduce_scatter_block(MPI_IN_PLACE, data, count / size, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  } else {
    MPI_Datatype type = strcmp(name, "reals") == 0 ? MPI_DOUBLE : MPI_INT64_T;
    MPI_Allreduce(MPI_IN_PLACE, data, count, type, MPI_SUM, MPI_COMM_WORLD);
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int count = atoi(argv[2]) / 8;
  void* data = calloc(count, 8);
  for (int times = atoi(argv[3]); times > 0; times--) call(argv[1], data, count);
  free(data);
  return MPI_Finalize();
}
