// Lets every rank talk to every other in several ways. After each, with its own buffers unmapped, it prints a line
// and waits for one, so that the job's memory can be measured from outside. Usage: memory BLOCK_BYTES...
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MAX_RANKS = 1024, REPEATS = 3 };

static int rank, size;

static void alltoall(char* out, char* in, int block) {
  MPI_Alltoall(out, block, MPI_BYTE, in, block, MPI_BYTE, MPI_COMM_WORLD);
}

static void alltoallv(char* out, char* in, int block) {
  int counts[MAX_RANKS], places[MAX_RANKS];
  for (int peer = 0; peer < size; peer++) counts[peer] = block, places[peer] = peer * block;
  MPI_Alltoallv(out, counts, places, MPI_BYTE, in, counts, places, MPI_BYTE, MPI_COMM_WORLD);
}

static void all_pairs(char* out, char* in, int block) {
  static MPI_Request requests[2 * MAX_RANKS];
  for (int peer = 0; peer < size; peer++) {
    MPI_Irecv(in + (size_t)peer * block, block, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &requests[peer]);
    MPI_Isend(out + (size_t)peer * block, block, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &requests[size + peer]);
  }
  MPI_Waitall(2 * size, requests, MPI_STATUSES_IGNORE);
}

static void hold(const char* what, int block) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    printf("%d %s\n", block, what);
    fflush(stdout);
    getchar();
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

static void exchange(void (*pattern)(char*, char*, int), const char* name, int block) {
  const size_t bytes = (size_t)size * block;
  char* buffers = mmap(NULL, 2 * bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (buffers == MAP_FAILED) MPI_Abort(MPI_COMM_WORLD, 1);
  for (int i = 0; i < REPEATS; i++) pattern(buffers, buffers + bytes, block);
  munmap(buffers, 2 * bytes);
  hold(name, block);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size > MAX_RANKS) return fputs("memory: at most 1024 ranks\n", stderr), 2;
  hold("MPI_Init", 0);
  for (int i = 1; i < argc; i++) {
    exchange(alltoall, "MPI_Alltoall", atoi(argv[i]));
    exchange(alltoallv, "MPI_Alltoallv", atoi(argv[i]));
    exchange(all_pairs, "Isend/Irecv, all pairs", atoi(argv[i]));
  }
  return MPI_Finalize();
}
