// What the benchmarks of recovery share.
#pragma once

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "timing.h"

// A place for the time of a kill. It is in a file, since it must outlive the rank that writes it.
static inline volatile double* map_time_of_kill(const char* folder) {
  const int file = openat(open(folder, O_DIRECTORY), "killed", O_RDWR | O_CREAT, 0600);
  void* place = file >= 0 && ftruncate(file, sizeof(double)) == 0
                    ? mmap(NULL, sizeof(double), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                    : MAP_FAILED;
  if (place != MAP_FAILED) return place;
  perror(folder);
  exit(1);
}

// Keeps all ranks communicating for that long, or until a fault.
static inline int work(double duration_us) {
  const double start = now_us();
  for (double elapsed = 0; elapsed < duration_us;) {
    elapsed = now_us() - start;
    const int code = MPI_Allreduce(MPI_IN_PLACE, &elapsed, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    if (code != MPI_SUCCESS) return code;
  }
  return MPI_SUCCESS;
}
