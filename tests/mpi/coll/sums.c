// Floating-point reductions whose bits depend on their bracketing, for test_nodes.py.
//   sums world          prints a digest of every kind of reduction, at sizes that reach every algorithm, over 4 epochs
//   sums launch|current the same within each node, as MPI_Comm_split_type gives it; then the sizes of those nodes
//   sums bcast|integers|reals MEBIBYTES   makes one large call
// With SUMS_HALFWAY in the environment it ends after 2 epochs.
#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRY(call)                         \
  do {                                    \
    const int code = (call);              \
    if (code != MPI_SUCCESS) return code; \
  } while (0)

enum { LAST_EPOCH = 4, LONGEST = 100000, MOST_RANKS = 64 };

static uint64_t state;
static double input[LONGEST], output[LONGEST];

static uint64_t next(uint64_t bits) { return (bits ^ bits >> 29) * 0x9e3779b97f4a7c15U + 1; }

static void absorb(int count) {
  for (int i = 0; i < count; i++) {
    uint64_t bits;
    memcpy(&bits, &output[i], sizeof bits);
    state = next(state + bits);
  }
}

static int reduce_in_every_way(MPI_Comm comm, int count, int epoch) {
  int rank, size;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  for (int i = 0; i < count; i++) {
    state = next(state);
    input[i] = (double)(int64_t)state / (double)(state % 1000 + 1);
  }
  TRY(MPI_Allreduce(input, output, count, MPI_DOUBLE, MPI_SUM, comm));
  absorb(count);
  MPI_Request request;
  TRY(MPI_Ireduce(input, output, count, MPI_DOUBLE, MPI_SUM, (epoch + 1) % size, comm, &request));
  TRY(MPI_Wait(&request, MPI_STATUS_IGNORE));
  absorb(count);
  TRY(MPI_Scan(input, output, count, MPI_DOUBLE, MPI_SUM, comm));
  absorb(count);
  TRY(MPI_Reduce_scatter_block(input, output, count / size, MPI_DOUBLE, MPI_SUM, comm));
  absorb(count / size);
  return MPI_SUCCESS;
}

static int split_by_nodes(const char* which, MPI_Comm* comm) {
  MPI_Info info;
  MPI_Info_create(&info);
  if (strcmp(which, "launch") != 0) MPI_Info_set(info, "encore_nodes", which);
  const int code = MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, info, comm);
  MPI_Info_free(&info);
  return code;
}

static int main_loop(int argc, char** argv, int epoch, int* done) {
  int rank, ranks, size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Comm comm = MPI_COMM_WORLD;
  if (strcmp(argv[argc - 1], "world") != 0) TRY(split_by_nodes(argv[argc - 1], &comm));
  state = rank + 1;
  MPIX_Protect("state", &state, sizeof state);
  MPIX_Restore(NULL);
  for (const int last = getenv("SUMS_HALFWAY") ? LAST_EPOCH / 2 : LAST_EPOCH; epoch < last; epoch++) {
    for (int count = 10; count <= LONGEST; count *= 100) TRY(reduce_in_every_way(comm, count, epoch));
    TRY(MPIX_Checkpoint_write());
  }
  uint64_t digest;
  int sizes[MOST_RANKS];
  MPI_Comm_size(comm, &size);
  TRY(MPI_Reduce(&state, &digest, 1, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD));
  TRY(MPI_Gather(&size, 1, MPI_INT, sizes, 1, MPI_INT, 0, MPI_COMM_WORLD));
  if (rank == 0) printf("%016" PRIx64, digest);
  for (int i = 0; rank == 0 && i < ranks; i++) printf(" %d", sizes[i]);
  *done = 1;
  return MPI_SUCCESS;
}

static void make_large_call(const char* which, int mebibytes) {
  const int count = mebibytes << 17;
  void* data = calloc(count + 1, 8);
  if (strcmp(which, "bcast") == 0) {
    MPI_Bcast(data, count, MPI_DOUBLE, 1, MPI_COMM_WORLD);
  } else {
    MPI_Allreduce(MPI_IN_PLACE, data, count, strcmp(which, "reals") == 0 ? MPI_DOUBLE : MPI_INT64_T, MPI_SUM,
                  MPI_COMM_WORLD);
  }
  free(data);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (argc == 3) {
    make_large_call(argv[1], atoi(argv[2]));
  } else {
    MPIX_Resilient_loop(main_loop, argc, argv);
  }
  return MPI_Finalize();
}
