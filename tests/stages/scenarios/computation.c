// The computation that runs around every scenario, with two checkpoint files for each rank.
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "scenario.h"

typedef struct {
  int64_t epoch;
  uint64_t bits;
} State;

static State committed, computed;

uint64_t digest(uint64_t seed, const void* data, size_t bytes) {
  for (size_t i = 0; i < bytes; i++) seed = (seed ^ ((const unsigned char*)data)[i]) * 0x100000001b3U + 1;
  return seed;
}

static void transfer(State* state, int at_epoch, bool writing) {
  char name[64];
  snprintf(name, sizeof name, "state.%d.%d", rank, at_epoch % 2);
  const int file = open_in_folder(name, O_RDWR | O_CREAT);
  CHECK_EQUAL(writing ? write(file, state, sizeof *state) : read(file, state, sizeof *state), sizeof *state);
  CHECK_EQUAL(state->epoch, at_epoch);
  close(file);
}

void enter(int at_epoch) {
  epoch = at_epoch;
  visits++;
  restarts = count_restarts();
  note("enter %d", epoch);
  committed = (State){0, rank + 1};
  if (epoch > 0) transfer(&committed, epoch, false);
  computed = committed;
}

int compute(void) {
  enum { TAG = 999 };
  uint64_t from_left;
  TRY(MPI_Sendrecv(&committed.bits, 1, MPI_UINT64_T, (rank + 1) % size, TAG, &from_left, 1, MPI_UINT64_T,
                   (rank + size - 1) % size, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
  double sum = 1 / (double)(from_left % 1000 + 1);
  TRY(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD));
  computed.bits = digest(from_left + 3 * committed.bits, &sum, sizeof sum);
  return MPI_SUCCESS;
}

int commit(void) {
  computed.epoch = epoch + 1;
  transfer(&computed, epoch + 1, true);
  TRY(MPIX_Checkpoint_write());
  committed = computed;
  epoch++;
  return MPI_SUCCESS;
}

int advance_to(int target) {
  while (epoch < target) {
    TRY(compute());
    TRY(commit());
  }
  return MPI_SUCCESS;
}

int finish(void) {
  uint64_t result;
  TRY(advance_to(LAST_EPOCH));
  TRY(MPI_Allreduce(&committed.bits, &result, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD));
  note("result %016" PRIx64, result);
  return MPI_Barrier(MPI_COMM_WORLD);
}
