// Rules 5 to 8: checkpoints.
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "scenario.h"

static int current_epoch(void) {
  int value = -1;
  OK(MPIX_Get_fault_epoch(&value));
  return value;
}

// The last rank arrives only once all others sleep in the call.
SCENARIO(write_waits_for_all) {
  OK(compute());
  if (rank == size - 1) {
    for (int peer = 0; peer < rank; peer++) await_blocked(peer);
    post("arrived");
  }
  about_to_block();
  OK(commit());
  CHECK(is_posted("arrived"));
  CHECK_EQUAL(current_epoch(), 1);
  return MPI_SUCCESS;
}

// Rank 1 arrives last, sees the commit succeed, and takes the sleeping others down with it.
SCENARIO(success_at_one_rank) {
  TRY(advance_to(2));
  if (restarts > 0) return MPI_SUCCESS;
  OK(compute());
  if (rank == 1) {
    await_blocked(0);
    await_blocked(2);
    signal_rank(0, SIGSTOP);
    signal_rank(2, SIGSTOP);
    OK(commit());
    signal_rank(0, SIGKILL);
    signal_rank(2, SIGKILL);
    die();
  }
  about_to_block();
  return commit();
}

// Rank 2 is killed inside the call, and rank 1 makes it only afterwards: all three have called, yet it must not count.
SCENARIO(death_inside_write) {
  TRY(advance_to(2));
  if (restarts > 0) return MPI_SUCCESS;
  OK(compute());
  if (rank == 1) {
    await_blocked(0);
    await_blocked(2);
    signal_rank(2, SIGKILL);
    await_life(2, 2);
  }
  about_to_block();
  RELOADS(commit());
  CHECK_EQUAL(current_epoch(), 2);
  return MPIX_TRY_RELOAD;
}

// Leaves something unfinished between rank 1, the sender, and rank 2, or finishes it.
static void unfinished_business(bool finishing) {
  static MPI_Request request = MPI_REQUEST_NULL;
  static int value;
  if (variant_is("receive")) {
    if (rank == 2 && !finishing) OK(MPI_Irecv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request));
    if (rank == 1 && finishing) OK(MPI_Send(&value, 1, MPI_INT, 2, 0, MPI_COMM_WORLD));
  } else if (variant_is("collective")) {
    if (finishing != (rank == 2)) {
      OK(MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request));
    }
  } else if (rank == 1 && !finishing) {
    OK(variant_is("send") ? MPI_Issend(&value, 1, MPI_INT, 2, 0, MPI_COMM_WORLD, &request)
                          : MPI_Send(&value, 1, MPI_INT, 2, 0, MPI_COMM_WORLD));
  } else if (rank == 2) {
    if (!finishing && variant_is("probed")) OK(MPI_Probe(1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    if (finishing) OK(MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
  }
  if (finishing) OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
}

// The first refusal is followed by a fault, which shows what was committed; the second by a successful attempt.
SCENARIO(pending_at_write) {
  TRY(advance_to(2));
  OK(compute());
  unfinished_business(false);
  CHECK_EQUAL(commit(), MPI_ERR_PENDING);
  note("refused %s", error_text(MPI_ERR_PENDING));
  CHECK_EQUAL(current_epoch(), 2);
  unfinished_business(true);
  if (restarts == 0) fault(0);
  return commit();
}

static void announce_joining(void) {
  if (life > 1) about_to_block();
}

// Rank 1 dies while rank 0 and the replacement of rank 2 already wait in the recovery.
SCENARIO(fault_during_recovery, .prologue = announce_joining) {
  TRY(advance_to(2));
  if (restarts > 0) return MPI_SUCCESS;
  fault(2);
  if (rank == 1) {
    await_blocked(0);
    await_blocked(2);
    die();
  }
  RELOADS(MPI_Barrier(MPI_COMM_WORLD));
  about_to_block();
  return MPIX_TRY_RELOAD;
}

// Returning MPIX_TRY_RELOAD with no fault pending makes the loop call MPIX_Checkpoint_read.
SCENARIO(deliberate_rollback) {
  TRY(advance_to(2));
  if (visits > 1) return MPI_SUCCESS;
  OK(compute());
  meet("computed");
  if (rank == size - 1 || variant_is("all")) return MPIX_TRY_RELOAD;
  RELOADS(MPI_Barrier(MPI_COMM_WORLD));
  return MPIX_TRY_RELOAD;
}

static MPI_Comm copy = MPI_COMM_NULL;
static void list_copy(MPIX_Handles* handles) { handles->comms = &copy, handles->comm_size = 1; }
static void take_copy(MPIX_Handles handles) { copy = handles.comms[0], free_arrays(handles); }

SCENARIO(queries_with_fault_pending, .list = list_copy, .take = take_copy) {
  if (epoch == 0) {
    OK(MPI_Comm_dup(MPI_COMM_WORLD, &copy));
    OK(MPIX_Serialize_handles());
    OK(advance_to(2));
  }
  if (restarts == 2) {
    OK(MPIX_Deserialize_handles());
    return MPI_Barrier(copy);
  }
  fault(2);
  if (rank == 1) RELOADS(MPI_Barrier(MPI_COMM_WORLD));  // rank 0 has not even noticed
  CHECK_EQUAL(current_epoch(), 2);
  if (restarts == 1) {
    int members = 0;
    OK(MPIX_Deserialize_handles());
    OK(MPI_Comm_size(copy, &members));
    CHECK_EQUAL(members, size);
  }
  RELOADS(MPI_Barrier(MPI_COMM_WORLD));
  return MPIX_TRY_RELOAD;
}

enum { MOST = 60000 };
static double terms[MOST], sums[MOST];

static void subtract(void* in, void* inout, int* count, MPI_Datatype* type) {
  CHECK(*type == MPI_DOUBLE);
  for (int i = 0; i < *count; i++) ((double*)inout)[i] = ((double*)in)[i] - ((double*)inout)[i];
}

// Terms of very different sizes, so that any other bracketing rounds differently.
static void fill_terms(void) {
  for (int i = 0; i < MOST; i++) {
    const uint64_t bits = digest(rank * 7919 + 1, &i, sizeof i) * 0x9e3779b97f4a7c15U;
    terms[i] = (double)(int32_t)(bits >> 32) / 3 / (double)(1 << (bits >> 27 & 15));
  }
}

// Returns how many results this rank got. The pause only varies who arrives first; nothing relies on it.
static int reduce(int kind, int count, MPI_Op op) {
  MPI_Request request;
  usleep((rank * 3 + restarts) % size * 300);
  switch (kind) {
    case 0: OK(MPI_Allreduce(terms, sums, count, MPI_DOUBLE, op, MPI_COMM_WORLD)); return count;
    case 1: OK(MPI_Reduce(terms, sums, count, MPI_DOUBLE, op, 1, MPI_COMM_WORLD)); return rank == 1 ? count : 0;
    case 2: OK(MPI_Scan(terms, sums, count, MPI_DOUBLE, op, MPI_COMM_WORLD)); return count;
    case 3:
      OK(MPI_Reduce_scatter_block(terms, sums, count / size, MPI_DOUBLE, op, MPI_COMM_WORLD));
      return count / size;
    default:
      OK(MPI_Iallreduce(terms, sums, count, MPI_DOUBLE, op, MPI_COMM_WORLD, &request));
      OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
      return count;
  }
}

// The same reductions before any fault and after each rank's replacement.
SCENARIO(reduction_order) {
  const int counts[] = {5, 500, MOST};
  uint64_t bits = 0;
  MPI_Op ops[] = {MPI_SUM, MPI_OP_NULL};
  TRY(advance_to(2));
  fill_terms();
  OK(MPI_Op_create(subtract, 1, &ops[1]));  // said to commute, so any freedom that the library takes shows
  for (int kind = 0; kind < 5; kind++) {
    for (int i = 0; i < 2 * LENGTH(counts); i++) {
      bits = digest(bits, sums, reduce(kind, counts[i / 2], ops[i % 2]) * sizeof *sums);
    }
  }
  OK(MPI_Op_free(&ops[1]));
  note("reduced %016" PRIx64, bits);
  if (restarts < size) fault(restarts);
  return MPI_SUCCESS;
}
