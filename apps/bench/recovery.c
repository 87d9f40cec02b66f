// Kills its ranks in turn, and prints for each the milliseconds from the kill until the last rank is back in
// main_loop. Usage: recovery FOLDER FAULTS RESIDENT_MIB
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "timing.h"

static int rank, size;
static volatile double* killed_us;  // in a file, since it must outlive the rank that writes it
static char* volatile ballast;

// Keeps the ranks at work, long enough for the previous victim's memory to be gone.
static int work(double duration_us) {
  const double start = now_us();
  for (double elapsed = 0; elapsed < duration_us;) {
    elapsed = now_us() - start;
    const int code = MPI_Allreduce(MPI_IN_PLACE, &elapsed, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    if (code != MPI_SUCCESS) return code;
  }
  return MPI_SUCCESS;
}

static int main_loop(int argc, char** argv, int epoch, int* done) {
  double back_us = now_us();
  const size_t resident_bytes = (size_t)atoi(argv[argc - 1]) << 20;
  int code = MPI_Allreduce(MPI_IN_PLACE, &back_us, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (code != MPI_SUCCESS) return code;
  if (epoch > 0 && rank == 0) printf("%.6f\n", (back_us - *killed_us) / 1e3);
  *done = epoch == atoi(argv[2]);
  if (*done) return MPI_SUCCESS;

  if (!ballast && resident_bytes > 0) {
    ballast = malloc(resident_bytes);
    if (!ballast) MPI_Abort(MPI_COMM_WORLD, 1);
    memset(ballast, 1, resident_bytes);
  }
  code = MPIX_Checkpoint_write();
  if (code == MPI_SUCCESS) code = work(10e3);
  if (code != MPI_SUCCESS) return code;
  if (rank == epoch % size) {
    *killed_us = now_us();
    raise(SIGKILL);
  }
  return work(60e6);
}

int main(int argc, char** argv) {
  if (argc != 4) return fputs("usage: recovery FOLDER FAULTS RESIDENT_MIB\n", stderr), 2;
  const int file = openat(open(argv[1], O_DIRECTORY), "killed", O_RDWR | O_CREAT, 0600);
  if (file < 0 || ftruncate(file, sizeof *killed_us) != 0) return perror(argv[1]), 1;
  killed_us = mmap(NULL, sizeof *killed_us, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (killed_us == MAP_FAILED) return perror(argv[1]), 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPIX_Resilient_loop(main_loop, argc, argv);
  return MPI_Finalize();
}
