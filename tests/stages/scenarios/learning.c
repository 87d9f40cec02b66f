// Rules 1 to 4: learning of a fault. On three ranks; rank 2 dies, and ranks 0 and 1 talk only to each other.
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "scenario.h"

enum { VICTIM = 2, LARGE = 4 << 20 };

static char large[LARGE];
static MPI_Comm pair = MPI_COMM_NULL;  // ranks 0 and 1
static MPI_Request waiting;            // a receive that nothing matches
static int handled, handled_code;

static void list_pair(MPIX_Handles* handles) { handles->comms = &pair, handles->comm_size = 1; }

static void count_error(MPI_Comm* comm, int* code, ...) {
  CHECK(*comm != MPI_COMM_NULL);
  handled++;
  handled_code = *code;
}

static void install_counter(void) {
  MPI_Errhandler counter;
  OK(MPI_Comm_create_errhandler(count_error, &counter));
  OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, counter));
  OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, counter));
  OK(MPI_Errhandler_free(&counter));
}

static void make_pair(void) { OK(MPI_Comm_split(MPI_COMM_WORLD, rank == VICTIM, rank, &pair)); }

static void start_waiting(void) {
  static int never;
  OK(MPI_Irecv(&never, 1, MPI_INT, MPI_ANY_SOURCE, 77, pair, &waiting));
}

// Makes the communicating call with this number. The first BLOCKING_CALLS wait for ever if no fault comes.
enum { BLOCKING_CALLS = 11, CALLS = 51 };
static int communicate(int number) {
  static const int ones[2] = {1, 1}, places[2] = {0, 1};
  static int in[2], out[2];
  const int peer = 1 - rank;
  int flag, index;
  MPI_Request request = waiting;
  MPI_Status status;
  MPI_Comm made;
  switch (number) {
    case 0: return MPI_Recv(in, 1, MPI_INT, peer, 0, pair, &status);
    case 1: return MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_SELF, &status);
    case 2: return MPI_Ssend(large, LARGE, MPI_CHAR, peer, 0, pair);
    case 3: return MPI_Probe(peer, 0, pair, &status);
    case 4: return MPI_Sendrecv(out, 1, MPI_INT, peer, 1, in, 1, MPI_INT, peer, 2, pair, &status);
    case 5: return MPI_Wait(&request, &status);
    case 6: return MPI_Waitall(1, &request, &status);
    case 7: return MPI_Waitany(1, &request, &index, &status);
    case 8: return MPI_Waitsome(1, &request, &flag, &index, &status);
    case 9: return MPI_Allreduce(MPI_IN_PLACE, large, LARGE, MPI_BYTE, MPI_BXOR, MPI_COMM_WORLD);
    case 10: return MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &made);
    case 11: return MPI_Send(out, 1, MPI_INT, peer, 0, pair);
    case 12: return MPI_Send(out, 0, MPI_INT, 0, 0, MPI_COMM_SELF);
    case 13: return MPI_Isend(out, 1, MPI_INT, peer, 0, pair, &request);
    case 14: return MPI_Irecv(in, 1, MPI_INT, peer, 0, pair, &request);
    case 15: return MPI_Iprobe(peer, 0, pair, &flag, &status);
    case 16: return MPI_Test(&request, &flag, &status);
    case 17: return MPI_Testall(1, &request, &flag, &status);
    case 18: return MPI_Testany(1, &request, &index, &flag, &status);
    case 19: return MPI_Testsome(1, &request, &flag, &index, &status);
    case 20: return MPI_Barrier(pair);
    case 21: return MPI_Barrier(MPI_COMM_SELF);
    case 22: return MPI_Bcast(in, 1, MPI_INT, 0, pair);
    case 23: return MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM, 0, pair);
    case 24: return MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, pair);
    case 25: return MPI_Allreduce(out, in, 0, MPI_INT, MPI_SUM, MPI_COMM_SELF);
    case 26: return MPI_Iallreduce(out, in, 1, MPI_INT, MPI_SUM, pair, &request);
    case 27: return MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, pair);
    case 28: return MPI_Gather(out, 1, MPI_INT, in, 1, MPI_INT, 0, pair);
    case 29: return MPI_Scatter(out, 1, MPI_INT, in, 1, MPI_INT, 0, pair);
    case 30: return MPI_Allgather(out, 1, MPI_INT, in, 1, MPI_INT, pair);
    case 31: return MPI_Alltoall(out, 1, MPI_INT, in, 1, MPI_INT, pair);
    case 32: return MPI_Alltoallv(out, ones, places, MPI_INT, in, ones, places, MPI_INT, pair);
    case 33: return MPI_Reduce_scatter(out, in, ones, MPI_INT, MPI_SUM, pair);
    case 34: return MPI_Comm_dup(pair, &made);
    case 35: return MPI_Cart_create(pair, 2, ones, places, 0, &made);
    case 36: return MPI_Sendrecv_replace(in, 1, MPI_INT, peer, 0, peer, 0, pair, &status);
    case 37: return MPI_Issend(out, 1, MPI_INT, peer, 0, pair, &request);
    case 38: return MPI_Rsend(out, 1, MPI_INT, peer, 77, pair);
    case 39: return MPI_Bsend(out, 1, MPI_INT, peer, 0, pair);
    case 40: return MPI_Ibsend(out, 1, MPI_INT, peer, 0, pair, &request);
    case 41: return MPI_Request_get_status(request, &flag, &status);
    case 42: return MPI_Gatherv(out, 1, MPI_INT, in, ones, places, MPI_INT, 0, pair);
    case 43: return MPI_Scatterv(out, ones, places, MPI_INT, in, 1, MPI_INT, 0, pair);
    case 44: return MPI_Allgatherv(out, 1, MPI_INT, in, ones, places, MPI_INT, pair);
    case 45: return MPI_Exscan(out, in, 1, MPI_INT, MPI_SUM, pair);
    case 46: return MPI_Reduce_scatter_block(out, in, 1, MPI_INT, MPI_SUM, pair);
    case 47: return MPI_Comm_create(pair, MPI_GROUP_EMPTY, &made);
    case 48: return MPI_Graph_create(pair, 2, (int[]){1, 2}, (int[]){1, 0}, 0, &made);
    case 49: return MPI_Intercomm_create(MPI_COMM_SELF, 0, pair, peer, 0, &made);
    default: return MPIX_Checkpoint_write();
  }
}

static int expect_fault_from(int number) {
  handled = 0;
  RELOADS(communicate(number));
  CHECK_EQUAL(handled, 1);
  RELOADS(handled_code);
  return MPIX_TRY_RELOAD;
}

// One fault for each blocking call, while the survivors sleep in it.
SCENARIO(current_call, .prologue = install_counter, .list = list_pair) {
  TRY(advance_to(2));
  if (restarts == BLOCKING_CALLS) return MPI_SUCCESS;
  make_pair();
  start_waiting();
  if (rank == VICTIM) {
    await_blocked(0);
    await_blocked(1);
    die();
  }
  about_to_block();
  return expect_fault_from(restarts);
}

// One fault for each call, just before the survivors make it.
SCENARIO(next_call, .prologue = install_counter, .list = list_pair) {
  TRY(advance_to(2));
  if (restarts == CALLS) return MPI_SUCCESS;
  make_pair();
  start_waiting();
  fault(VICTIM);
  return expect_fault_from(restarts);
}

static void resume_rank_0(void) {
  if (life > 1) signal_rank(0, SIGCONT);
}

// On two ranks. Rank 0 is frozen inside the checkpoint until the commit and then the fault have both happened.
SCENARIO(commit_wins, .prologue = resume_rank_0) {
  TRY(advance_to(2));
  if (restarts > 0) return MPI_SUCCESS;
  OK(compute());
  if (rank == 1) {
    await_blocked(0);
    signal_rank(0, SIGSTOP);
    OK(commit());
    die();
  }
  about_to_block();
  OK(commit());
  RELOADS(MPI_Barrier(MPI_COMM_SELF));
  return MPIX_TRY_RELOAD;
}

static int fault_errno(void) {
  int code = -1;
  OK(MPIX_FT_errno(&code));
  return code;
}

SCENARIO(error_sticks, .list = list_pair) {
  TRY(advance_to(2));
  OK(fault_errno());
  if (restarts > 0) return MPI_SUCCESS;
  make_pair();
  start_waiting();
  fault(VICTIM);
  for (int number = 0; number < CALLS; number++) {
    RELOADS(communicate(number));
    RELOADS(fault_errno());
  }
  return MPIX_TRY_RELOAD;
}

SCENARIO(polled_errno) {
  TRY(advance_to(2));
  if (restarts > 0) return MPI_SUCCESS;
  meet("polling");
  if (rank == VICTIM) die();
  while (fault_errno() == MPI_SUCCESS) continue;
  return fault_errno();
}

SCENARIO(local_calls) {
  TRY(advance_to(2));
  if (restarts > 0) return MPI_SUCCESS;
  make_pair();
  start_waiting();
  fault(VICTIM);
  RELOADS(MPI_Barrier(pair));

  int value, position = 0, source[3] = {5, 6, 7}, packed[2];
  MPI_Datatype type;
  MPI_Group group;
  OK(MPI_Comm_size(pair, &value));
  CHECK_EQUAL(value, 2);
  OK(MPI_Comm_group(pair, &group));
  OK(MPI_Group_rank(group, &value));
  CHECK_EQUAL(value, rank);
  OK(MPI_Type_vector(2, 1, 2, MPI_INT, &type));
  OK(MPI_Type_commit(&type));
  OK(MPI_Pack(source, 1, type, packed, sizeof packed, &position, pair));
  CHECK(packed[0] == 5 && packed[1] == 7);
  OK(MPI_Request_free(&waiting));
  OK(MPI_Type_free(&type));
  OK(MPI_Group_free(&group));
  OK(MPI_Comm_free(&pair));
  return fault_errno();
}

// Rank 0 withdraws its buffers while transfers in both directions are under way; then rank 1 and the recovery go on.
// A later touch by rank 0 would crash it, and one by rank 1 would show in the guard bytes.
SCENARIO(buffers_released, .list = list_pair) {
  enum { TRANSFERS = 7, BYTES = TRANSFERS * LARGE };
  static char* buffers;
  TRY(advance_to(2));
  if (restarts > 0) {
    TRY(advance_to(4));
    if (rank == VICTIM) return MPI_SUCCESS;
    CHECK(mprotect(buffers, BYTES, PROT_READ) == 0);
    CHECK(buffers[0] == 'g' && memcmp(buffers, buffers + 1, BYTES - 1) == 0);
    return MPI_SUCCESS;
  }
  make_pair();
  MPI_Request requests[TRANSFERS];
  if (rank != VICTIM) {
    const int peer = 1 - rank;
    int flag;
    MPI_Datatype strided;
    OK(MPI_Type_vector(LARGE / 16, 1, 2, MPI_DOUBLE, &strided));
    OK(MPI_Type_commit(&strided));
    buffers = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char(*part)[LARGE] = (char(*)[LARGE])buffers;
    if (rank == 1) await("posted");
    OK(MPI_Irecv(part[0], LARGE, MPI_CHAR, peer, 0, pair, &requests[0]));
    OK(MPI_Irecv(part[1], 1, strided, peer, 1, pair, &requests[1]));
    OK(MPI_Irecv(part[2], 8, MPI_CHAR, peer, 2, pair, &requests[2]));
    OK(MPI_Isend(part[3], LARGE, MPI_CHAR, peer, 0, pair, &requests[3]));
    OK(MPI_Isend(part[4], 1, strided, peer, 1, pair, &requests[4]));
    OK(MPI_Isend(part[5], 8, MPI_CHAR, peer, 2, pair, &requests[5]));
    OK(MPI_Iallreduce(MPI_IN_PLACE, part[6], LARGE / 4, MPI_INT, MPI_SUM, pair, &requests[6]));
    OK(MPI_Testall(TRANSFERS, requests, &flag, MPI_STATUSES_IGNORE));
    CHECK(!flag);
    OK(MPI_Type_free(&strided));
    post("posted");
  }
  fault(VICTIM);
  if (rank == 1) await("withdrawn");
  RELOADS(MPI_Barrier(MPI_COMM_SELF));
  memset(buffers, 'g', BYTES);
  CHECK(mprotect(buffers, BYTES, PROT_NONE) == 0);
  post("withdrawn");
  RELOADS(MPI_Waitall(TRANSFERS, requests, MPI_STATUSES_IGNORE));
  return MPIX_TRY_RELOAD;
}

// Every rank leaves messages for every other, in each state that one can be in, and a receive that could steal one.
static void leave_old_messages(void) {
  static int old = -1, stolen;
  MPI_Request request;
  memset(large, 'o', LARGE);
  OK(MPI_Irecv(&stolen, 1, MPI_INT, MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, &request));
  for (int peer = 0; peer < size; peer++) OK(MPI_Isend(&old, 1, MPI_INT, peer, 1, MPI_COMM_WORLD, &request));
  for (int peer = 0; peer < size; peer++) OK(MPI_Probe(peer, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
  meet("probed");
  for (int peer = 0; peer < size; peer++) {
    OK(MPI_Isend(&old, 1, MPI_INT, peer, 1, MPI_COMM_WORLD, &request));
    OK(MPI_Isend(large, LARGE, MPI_CHAR, peer, 2, MPI_COMM_WORLD, &request));
  }
  for (int i = 0; i < 2000; i++) OK(MPI_Isend(&old, 1, MPI_INT, (rank + 1) % size, 1, MPI_COMM_WORLD, &request));
  OK(MPI_Iallreduce(&old, &stolen, 1, MPI_INT, MPI_SUM, rank == 0 ? MPI_COMM_WORLD : MPI_COMM_SELF, &request));
}

SCENARIO(old_messages) {
  TRY(advance_to(2));
  if (restarts == 0) {
    leave_old_messages();
    fault(VICTIM);
    return MPI_Barrier(MPI_COMM_WORLD);
  }
  int found, value;
  OK(MPI_Barrier(MPI_COMM_WORLD));
  OK(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE));
  CHECK(!found);
  meet("looked");
  for (int tag = 1; tag <= 3; tag++) {
    for (int distance = 0; distance < size; distance++) {
      OK(MPI_Sendrecv(&tag, 1, MPI_INT, (rank + distance) % size, tag, &value, 1, MPI_INT,
                      (rank + size - distance) % size, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
      CHECK_EQUAL(value, tag);
    }
  }
  MPI_Request request;
  OK(MPI_Iallreduce(&size, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request));
  OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  CHECK_EQUAL(value, size * size);
  return MPI_SUCCESS;
}
