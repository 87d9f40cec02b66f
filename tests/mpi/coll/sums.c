// Floating-point reductions whose bits depend on their bracketing, for test_nodes.py. For 4 epochs it makes every kind,
// at sizes that reach every algorithm, and aborts at a result that is not bracketed as the manual says. Then it prints
// a digest of all results, and for each rank the size of its communicator and its processor's name.
//   sums world             reduces over all ranks
//   sums launch|current    within what MPI_Comm_split_type gives, at each entry to the loop, for that hint
//   sums prologue|saved    within what it gives once: before the loop, or at epoch 0 for a serialize handler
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

// Operands repeat with a prime period, which keeps the expected results cheap and still shows a misplaced slice.
enum { LAST_EPOCH = 4, LONGEST = 270000, PERIOD = 251, MOST_RANKS = 64 };
static const int counts[] = {10, 700, 9000, LONGEST};

static const char* mode;
static MPI_Comm comm = MPI_COMM_WORLD;
static uint64_t digest;
static double input[LONGEST], output[LONGEST];

static int is_mode(const char* name) { return strcmp(mode, name) == 0; }

static uint64_t mix(uint64_t bits) { return (bits ^ bits >> 29) * 0x9e3779b97f4a7c15U + 1; }

static double operand(int epoch, int rank, int index) {
  const uint64_t bits = mix(mix(mix(epoch) + rank) + index);
  return (double)(int64_t)bits / (double)(bits % 1000 + 1);
}

static double total(int epoch, int first, int ranks, int index) {
  if (ranks == 1) return operand(epoch, first, index);
  int left = 1;
  while (2 * left < ranks) left *= 2;
  return total(epoch, first, left, index) + total(epoch, first + left, ranks - left, index);
}

static void give_up(const char* call, const char* what) {
  fprintf(stderr, "%s: %s\n", call, what);
  MPI_Abort(MPI_COMM_WORLD, 3);
}

/// The output must hold `count` sums, from index `first` on, over the first `ranks` ranks.
static void check(const char* call, int epoch, int ranks, int first, int count) {
  int depends_on_order = ranks < 4 || count < PERIOD;
  for (int i = 0; i < count && i < PERIOD; i++) {
    const int index = (first + i) % PERIOD;
    if (output[i] != total(epoch, 0, ranks, index)) give_up(call, "a sum has the wrong bits");
    double from_the_left = 0;
    for (int rank = 0; rank < ranks; rank++) from_the_left += operand(epoch, rank, index);
    depends_on_order |= output[i] != from_the_left;
    uint64_t bits;
    memcpy(&bits, &output[i], sizeof bits);
    digest = mix(digest + bits);
  }
  if (!depends_on_order) give_up(call, "these operands would hide a wrong order");
  if (count > PERIOD && memcmp(output, output + PERIOD, (count - PERIOD) * sizeof *output) != 0) {
    give_up(call, "a later sum has the wrong bits");
  }
  memset(output, 0, count * sizeof *output);
}

static int reduce_in_every_way(int count, int epoch) {
  int rank, size;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  for (int i = 0; i < count; i++) input[i] = i < PERIOD ? operand(epoch, rank, i) : input[i - PERIOD];
  TRY(MPI_Allreduce(input, output, count, MPI_DOUBLE, MPI_SUM, comm));
  check("MPI_Allreduce", epoch, size, 0, count);
  const int root = (2 * epoch + 1) % size;
  MPI_Request request;
  TRY(MPI_Ireduce(input, output, count, MPI_DOUBLE, MPI_SUM, root, comm, &request));
  TRY(MPI_Wait(&request, MPI_STATUS_IGNORE));
  if (rank == root) check("MPI_Ireduce", epoch, size, 0, count);
  TRY(MPI_Scan(input, output, count, MPI_DOUBLE, MPI_SUM, comm));
  check("MPI_Scan", epoch, rank + 1, 0, count);
  const int share = count / size;
  TRY(MPI_Reduce_scatter_block(input, output, share, MPI_DOUBLE, MPI_SUM, comm));
  check("MPI_Reduce_scatter_block", epoch, size, rank * share, share);
  return MPI_SUCCESS;
}

static int split_by_nodes(const char* hint) {
  MPI_Info info;
  MPI_Info_create(&info);
  if (hint != NULL) MPI_Info_set(info, "encore_nodes", hint);
  const int code = MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, info, &comm);
  MPI_Info_free(&info);
  return code;
}

static void list_handles(MPIX_Handles* handles) {
  handles->comms = &comm;
  handles->comm_size = 1;
}

static void take_handles(MPIX_Handles handles) {
  comm = handles.comms[0];
  free(handles.comms), free(handles.grps), free(handles.types);
}

static int choose_communicator(int epoch) {
  if (is_mode("world") || is_mode("prologue")) return MPI_SUCCESS;
  if (!is_mode("saved")) return split_by_nodes(is_mode("launch") ? NULL : mode);
  if (epoch > 0) return MPIX_Deserialize_handles();
  TRY(split_by_nodes("launch"));
  return MPIX_Serialize_handles();
}

static int report(void) {
  struct Line {
    uint64_t digest;
    int size;
    char name[MPI_MAX_PROCESSOR_NAME];
  } own = {digest, 0, ""}, all[MOST_RANKS];
  int rank, ranks, length;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Comm_size(comm, &own.size);
  MPI_Get_processor_name(own.name, &length);
  TRY(MPI_Gather(&own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, 0, MPI_COMM_WORLD));
  for (int i = 0; rank == 0 && i < ranks; i++)
    printf("%016" PRIx64 " %d %s\n", all[i].digest, all[i].size, all[i].name);
  return MPI_SUCCESS;
}

static int main_loop(int argc, char** argv, int epoch, int* done) {
  (void)argc, (void)argv;
  TRY(choose_communicator(epoch));
  digest = 0;
  MPIX_Protect("digest", &digest, sizeof digest);
  MPIX_Restore(NULL);
  for (const int last = getenv("SUMS_HALFWAY") ? LAST_EPOCH / 2 : LAST_EPOCH; epoch < last; epoch++) {
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) TRY(reduce_in_every_way(counts[i], epoch));
    TRY(MPIX_Checkpoint_write());
  }
  TRY(report());
  *done = 1;
  return MPI_SUCCESS;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  mode = argv[1];
  if (is_mode("prologue")) split_by_nodes(NULL);
  if (is_mode("saved")) {
    MPIX_Serialize_handler_register(list_handles);
    MPIX_Deserialize_handler_register(take_handles);
  }
  MPIX_Resilient_loop(main_loop, argc, argv);
  return MPI_Finalize();
}
