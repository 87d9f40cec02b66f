// The soak's program: steps of varied traffic, each followed by a checkpoint, while the driver kills its ranks.
// Usage: soak BOARD SEED LARGEST_POWER   Messages have up to 2^LARGEST_POWER bytes.
//
// BOARD is a file of 64-bit words that the driver and all ranks map. It holds the ranks' checkpoints too.
#include <fcntl.h>
#include <inttypes.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_RANKS = 16, WORD = sizeof(uint64_t) };

typedef struct {
  int64_t step, smallest, largest;  // the last two are sizes of messages sent so far
  uint64_t bits;
} State;

// test_soak.py knows the places of the first four words.
static volatile struct {
  int64_t last_step;  // the driver sets it to end the job
  int64_t committed;  // rank 0's newest epoch
  int64_t entries;    // rank 0's entries into the loop, each counted once all ranks are there
  int64_t broken;
  struct {
    int64_t succeeded;  // the newest epoch that this rank saw committed
    State saved[2];
  } ranks[MAX_RANKS];
} * board;

static int rank, size, largest_power;
static uint64_t seed, *out, *in;
static State state;
static MPI_Comm shuffled = MPI_COMM_NULL;
static MPI_Datatype strided = MPI_DATATYPE_NULL;

#define TRY(call)                           \
  do {                                      \
    const int tried = (call);               \
    if (tried != MPI_SUCCESS) return tried; \
  } while (0)

static void require(int condition, const char* what) {
  if (condition) return;
  fprintf(stderr, "soak: rank %d, step %" PRId64 ": %s\n", rank, state.step, what);
  board->broken = 1;
  _exit(1);
}

static void list_handles(MPIX_Handles* handles) {
  *handles = (MPIX_Handles){.comms = &shuffled, .comm_size = 1, .types = &strided, .datatype_size = 1};
}

static void take_handles(MPIX_Handles handles) {
  shuffled = handles.comms[0], strided = handles.types[0];
  free(handles.comms), free(handles.grps), free(handles.types);
}

static uint64_t mix(uint64_t first, uint64_t second) {
  const uint64_t product = (first ^ second) * 0x9e3779b97f4a7c15U;
  return (product ^ product >> 29) + 1;
}

// The same at every rank, and at every attempt of a step.
static int choose(int question, int choices) { return (int)(mix(mix(mix(seed, state.step), question), 0) % choices); }

// Every run of largest_power + 2 steps has the empty message, the largest one, and one of each magnitude between.
static int message_bytes(void) {
  const int power = (int)(state.step % (largest_power + 2)) - 1;
  if (power < 0) return 0;
  return power == largest_power ? 1 << power : (1 << power) + choose(0, 1 << power);
}

static void fill(int words) {
  for (int i = 0; i < words; i++) out[i] = state.bits + i * 0x9e3779b97f4a7c15U;
}

static void absorb(int bytes) {
  uint64_t sum = 0;
  for (int i = 0; i < bytes / WORD; i++) sum += in[i] * (2 * (uint64_t)i + 1);
  for (int i = bytes - bytes % WORD; i < bytes; i++) sum = mix(sum, ((unsigned char*)in)[i]);
  state.bits = mix(state.bits, sum);
}

static int pass_messages(int bytes) {
  int me, received;
  MPI_Comm_rank(shuffled, &me);
  const int distance = 1 + choose(1, size - 1), to = (me + distance) % size, from = (me + size - distance) % size;
  MPI_Request request;
  MPI_Status status;
  fill(bytes / WORD + 1);
  switch (choose(2, 4)) {
    case 0: TRY(MPI_Sendrecv(out, bytes, MPI_BYTE, to, 0, in, bytes, MPI_BYTE, from, 0, shuffled, &status)); break;
    case 1:
      TRY(MPI_Irecv(in, bytes, MPI_BYTE, MPI_ANY_SOURCE, 1, shuffled, &request));
      TRY(MPI_Ssend(out, bytes, MPI_BYTE, to, 1, shuffled));
      TRY(MPI_Wait(&request, &status));
      break;
    case 2:
      TRY(MPI_Isend(out, bytes, MPI_BYTE, to, 2, shuffled, &request));
      TRY(MPI_Probe(from, MPI_ANY_TAG, shuffled, &status));
      TRY(MPI_Recv(in, bytes, MPI_BYTE, from, 2, shuffled, &status));
      TRY(MPI_Wait(&request, MPI_STATUS_IGNORE));
      break;
    default:
      TRY(MPI_Irecv(in, bytes, MPI_BYTE, from, 3, shuffled, &request));
      TRY(MPI_Send(out, bytes, MPI_BYTE, to, 3, shuffled));
      TRY(MPI_Waitall(1, &request, &status));
  }
  MPI_Get_count(&status, MPI_BYTE, &received);
  require(received == bytes && status.MPI_SOURCE == from, "a message has the wrong size or source");
  absorb(bytes);
  if (bytes < state.smallest) state.smallest = bytes;
  if (bytes > state.largest) state.largest = bytes;

  const int pieces = bytes / WORD / 8;  // each takes two of three words
  TRY(MPI_Sendrecv(out, pieces, strided, from, 4, in, 2 * pieces, MPI_UINT64_T, to, 4, shuffled, &status));
  absorb(2 * pieces * WORD);
  return MPI_SUCCESS;
}

static int move_collectively(int bytes) {
  const int share = bytes / size, root = choose(3, size);
  fill(bytes / WORD + 1);
  switch (choose(4, 5)) {
    case 0: TRY(MPI_Alltoall(out, share, MPI_BYTE, in, share, MPI_BYTE, shuffled)); break;
    case 1: TRY(MPI_Allgather(out, share, MPI_BYTE, in, share, MPI_BYTE, shuffled)); break;
    case 2:
      TRY(MPI_Bcast(rank == root ? out : in, bytes, MPI_BYTE, root, MPI_COMM_WORLD));
      if (rank == root) return MPI_SUCCESS;
      break;
    case 3:
      TRY(MPI_Gather(out, share, MPI_BYTE, in, share, MPI_BYTE, root, MPI_COMM_WORLD));
      if (rank != root) return MPI_SUCCESS;
      break;
    default:
      TRY(MPI_Scatter(out, share, MPI_BYTE, in, share, MPI_BYTE, root, shuffled));
      absorb(share);
      return MPI_SUCCESS;
  }
  absorb(share * size);
  return MPI_SUCCESS;
}

// The terms differ in magnitude, so another order of addition would change the sum's last bits.
static int reduce(int bytes) {
  int count = bytes / WORD;
  MPI_Request request;
  for (int i = 0; i < count; i++) {
    const union {
      double value;
      uint64_t bits;
    } term = {(double)(int32_t)mix(state.bits, i) / (1 + 1000 * rank)};
    out[i] = term.bits;
  }
  switch (choose(5, 4)) {
    case 0: TRY(MPI_Allreduce(out, in, count, MPI_DOUBLE, MPI_SUM, shuffled)); break;
    case 1: TRY(MPI_Scan(out, in, count, MPI_DOUBLE, MPI_SUM, shuffled)); break;
    case 2: TRY(MPI_Reduce_scatter_block(out, in, count /= size, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD)); break;
    default:
      TRY(MPI_Iallreduce(out, in, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request));
      TRY(MPI_Wait(&request, MPI_STATUS_IGNORE));
  }
  absorb(count * WORD);
  return MPI_SUCCESS;
}

static int replace_handles(void) {
  if (state.step > 0) {
    MPI_Comm_free(&shuffled);
    MPI_Type_free(&strided);
  }
  TRY(MPI_Comm_split(MPI_COMM_WORLD, 0, (int)(state.bits % 1000), &shuffled));
  MPI_Type_vector(2, 1, 2, MPI_UINT64_T, &strided);
  MPI_Type_commit(&strided);
  return MPIX_Serialize_handles();
}

static int64_t failed_epoch;  // of a checkpoint that has just returned MPIX_TRY_RELOAD here

static int take_step(void) {
  const int bytes = message_bytes();
  if (state.step == 0 || choose(6, 8) == 0) TRY(replace_handles());
  TRY(pass_messages(bytes));
  TRY(choose(7, 2) ? move_collectively(bytes) : reduce(bytes));
  state.step++;
  board->ranks[rank].saved[state.step % 2] = state;
  const int code = MPIX_Checkpoint_write();
  if (code != MPI_SUCCESS) {
    failed_epoch = state.step;
    return code;
  }
  board->ranks[rank].succeeded = state.step;
  if (rank == 0) board->committed = state.step;
  return MPI_SUCCESS;
}

static void restore(int epoch) {
  state = epoch > 0 ? board->ranks[rank].saved[epoch % 2] : (State){.smallest = INT32_MAX, .bits = mix(seed, rank)};
  require(state.step == epoch, "the checkpoint's file was overwritten");
  require(board->ranks[rank].succeeded <= epoch, "the job went back behind a checkpoint that had succeeded");
  require(failed_epoch == 0 || epoch < failed_epoch, "the job used a checkpoint that had failed");
  failed_epoch = 0;
  MPIX_Deserialize_handles();
}

static int main_loop(int epoch) {
  restore(epoch);
  TRY(MPI_Barrier(MPI_COMM_WORLD));
  if (rank == 0) board->entries++;
  for (;;) {
    int stop = state.step >= board->last_step;
    TRY(MPI_Bcast(&stop, 1, MPI_INT, 0, MPI_COMM_WORLD));
    if (stop) break;
    TRY(take_step());
  }
  uint64_t total;
  TRY(MPI_Reduce(&state.bits, &total, 1, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD));
  if (rank == 0)
    printf("%" PRId64 " %" PRId64 " %" PRId64 " %" PRIu64 "\n", state.step, state.smallest, state.largest, total);
  return MPI_SUCCESS;
}

int main(int argc, char** argv) {
  if (argc != 4) return fputs("usage: soak BOARD SEED LARGEST_POWER\n", stderr), 2;
  board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[1], O_RDWR), 0);
  if (board == MAP_FAILED || board->broken) return 2;
  seed = strtoull(argv[2], NULL, 10);
  largest_power = atoi(argv[3]);
  out = malloc((1 << largest_power) + WORD);
  in = malloc((1 << largest_power) + WORD);

  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  require(size >= 2 && size <= MAX_RANKS, "the soak needs 2 to 16 ranks");
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPIX_Serialize_handler_register(list_handles);
  MPIX_Deserialize_handler_register(take_handles);
  for (;;) {
    char text[MPI_MAX_ERROR_STRING];
    int epoch, length;
    MPIX_Get_fault_epoch(&epoch);
    const int code = main_loop(epoch);
    if (code == MPI_SUCCESS) break;
    MPI_Error_string(code, text, &length);
    require(code == MPIX_TRY_RELOAD, text);
    MPIX_Deallocate_stale_resources(list_handles);
    require(MPIX_Checkpoint_read() == MPI_SUCCESS, "MPIX_Checkpoint_read failed");
  }
  return MPI_Finalize();
}
