// One message of more than 4 GiB, from rank 0 to rank 1, which says how many of its bytes arrived right.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
  const MPI_Count bytes = (1LL << 32) + 4097;
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  unsigned char* data = calloc(bytes, 1);
  if (data == NULL) return fputs("out of memory\n", stderr), 1;
  if (rank == 0) {
    for (MPI_Count i = 0; i < bytes; i += 65537) data[i] = i % 251 + 1;
    MPI_Send_c(data, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  } else {
    MPI_Status status;
    MPI_Count count, right = 0;
    MPI_Recv_c(data, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &status);
    MPI_Get_count_c(&status, MPI_BYTE, &count);
    for (MPI_Count i = 0; i < count; i++) right += data[i] == (i % 65537 == 0 ? i % 251 + 1 : 0);
    printf("%lld bytes are right\n", (long long)right);
  }
  free(data);
  return MPI_Finalize();
}
