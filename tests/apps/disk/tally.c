// A job whose result depends on all that it saves: a region, a restart file and two kept handles. The stored samples
// are resumed by it, so what it saves and computes must not change. Usage: tally LAST-EPOCH [REGION-NAME]
//
// Rank 0 takes a byte of its input before each step, so a test can hold the job at an epoch.
// TALLY_WORDS sets the region's length. With TALLY_OWN_FILES, a folder, it stores no data with Encore.
#include <inttypes.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static int rank, size, words = 64;
static const char* own_files;
static uint64_t* field;
static uint64_t total;
static MPI_Comm reversed, twin;
static MPI_Datatype ends;

#define TRY(call)                           \
  do {                                      \
    const int tried = (call);               \
    if (tried != MPI_SUCCESS) return tried; \
  } while (0)

static void transfer_file(int epoch, bool writing) {
  char path[MPIX_MAX_PATH];
  if (own_files) {
    snprintf(path, sizeof path, "%s/state.%d.%d", own_files, rank, epoch % 2);
  } else {
    MPIX_Checkpoint_path("total", writing, path);
  }
  FILE* file = fopen(path, writing ? "w" : "r");
  if (file == NULL) MPI_Abort(MPI_COMM_WORLD, 3);
  size_t count = writing ? fwrite(&total, sizeof total, 1, file) : fread(&total, sizeof total, 1, file);
  if (own_files) count &= writing ? fwrite(field, words * 8UL, 1, file) : fread(field, words * 8UL, 1, file);
  if (fclose(file) != 0 || count != 1) MPI_Abort(MPI_COMM_WORLD, 4);
}

static int begin(void) {
  total = 0;
  for (int i = 0; i < words; i++) field[i] = i % 16 + rank;
  TRY(MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed));
  MPI_Comm_set_name(reversed, "backwards");
  MPI_Type_vector(2, 1, words - 1, MPI_UINT64_T, &ends);
  MPI_Type_commit(&ends);
  MPIX_Keep_comm("reversed", reversed);
  return MPIX_Keep_type("ends", ends);
}

static int restore(int epoch) {
  MPIX_Restore(NULL);
  transfer_file(epoch, false);
  MPIX_Recall_comm("reversed", &reversed);
  return MPIX_Recall_type("ends", &ends);
}

// The two messages would change places if the new communicator had been given the restored one's context.
static int step(void) {
  int place;
  MPI_Comm_rank(reversed, &place);
  const int next = (place + 1) % size, previous = (place + size - 1) % size;
  uint64_t pair[2], others_total[2];
  MPI_Request sends[2];
  TRY(MPI_Isend(&total, 1, MPI_UINT64_T, next, 0, twin, &sends[0]));
  TRY(MPI_Isend(field, 1, ends, next, 0, reversed, &sends[1]));
  TRY(MPI_Recv(pair, 2, MPI_UINT64_T, previous, 0, reversed, MPI_STATUS_IGNORE));
  TRY(MPI_Recv(others_total, 2, MPI_UINT64_T, previous, 0, twin, MPI_STATUS_IGNORE));
  TRY(MPI_Waitall(2, sends, MPI_STATUSES_IGNORE));
  total = total * 31 + others_total[0] * 3 + pair[0] * 7 + pair[1];
  for (int i = 0; i < words; i++) total += field[i] = field[i] * 5 + pair[0] + 1;
  return MPI_SUCCESS;
}

static void tell(const char* what, uint64_t number) {
  if (rank == 0) printf("%s %" PRIu64 "\n", what, number);
}

static int main_loop(int argc, char** argv, int epoch, int* done) {
  tell("entered", epoch);
  if (!own_files) MPIX_Protect(argc > 2 ? argv[2] : "field", field, words * 8L);
  TRY(epoch == 0 ? begin() : restore(epoch));
  TRY(MPI_Comm_dup(reversed, &twin));
  while (epoch < atoi(argv[1])) {
    if (rank == 0) getchar();
    TRY(step());
    transfer_file(++epoch, true);
    TRY(MPIX_Checkpoint_write());
    tell("committed", epoch);
  }
  TRY(MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD));
  tell("result", total);
  *done = 1;
  return MPI_SUCCESS;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const char* length = getenv("TALLY_WORDS");
  if (length) words = atoi(length);
  own_files = getenv("TALLY_OWN_FILES");
  field = malloc(words * sizeof *field);
  const int code = MPIX_Resilient_loop(main_loop, argc, argv);
  free(field);
  MPI_Finalize();
  return code != MPI_SUCCESS;
}
