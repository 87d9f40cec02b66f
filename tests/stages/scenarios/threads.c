// A fault under MPI_THREAD_MULTIPLE, while several threads of each survivor wait in different calls.
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "scenario.h"

enum { THREADS = 5, FAULTS = 3 };
static MPI_Comm copy = MPI_COMM_NULL;
static atomic_int started, exchanges;

static void list_copy(MPIX_Handles* handles) { handles->comms = &copy, handles->comm_size = 1; }

static int block(int way) {
  int value = 0, code;
  MPI_Request request;
  switch (way) {
    case 0: return MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    case 1: return MPI_Ssend(&value, 1, MPI_INT, 1 - rank, 2, MPI_COMM_WORLD);
    case 2: return MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, copy);
    case 3:
      TRY(MPI_Irecv(&value, 1, MPI_INT, 1 - rank, 3, copy, &request));
      return MPI_Wait(&request, MPI_STATUS_IGNORE);
    default:  // never waits for long, so the fault finds it anywhere
      do {
        code = MPI_Sendrecv_replace(&value, 1, MPI_INT, 1 - rank, 4, 1 - rank, 4, copy, MPI_STATUS_IGNORE);
        exchanges++;
      } while (code == MPI_SUCCESS);
      return code;
  }
}

static void* run_thread(void* unused) {
  RELOADS(block(started++));
  RELOADS(MPI_Barrier(MPI_COMM_SELF));
  return unused;
}

SCENARIO(blocked_threads, .list = list_copy, .threads = true) {
  TRY(advance_to(2 + restarts));
  if (restarts == FAULTS) return MPI_SUCCESS;
  pthread_t threads[THREADS];
  OK(MPI_Comm_dup(MPI_COMM_WORLD, &copy));
  started = exchanges = 0;
  for (int i = 0; i < THREADS && rank < 2; i++) CHECK(pthread_create(&threads[i], NULL, run_thread, NULL) == 0);
  while (rank < 2 && (started < THREADS || exchanges < 200)) usleep(200);
  fault(2);
  for (int i = 0; i < THREADS; i++) CHECK(pthread_join(threads[i], NULL) == 0);
  return MPIX_TRY_RELOAD;
}

static pthread_t committer;
static atomic_bool is_noticed;

static void hold_until_noticed(int number) {
  (void)number;
  // NOLINTBEGIN(bugprone-signal-handler): the signal comes while the thread waits in MPI, with no lock of libc held
  post("held");
  while (!is_noticed) usleep(200);
  // NOLINTEND(bugprone-signal-handler)
}

// Keeps the committing thread in a signal handler from its vote until this thread has met the fault.
static void* overtake_committer(void* unused) {
  int code = MPI_SUCCESS;
  await_blocked(0);
  CHECK(pthread_kill(committer, SIGUSR1) == 0);
  while (code == MPI_SUCCESS) OK(MPIX_FT_errno(&code));
  is_noticed = true;
  return unused;
}

// Rank 1 is killed as soon as epoch 1 is committed.
SCENARIO(commit_wins_against_a_thread, .threads = true) {
  if (epoch > 0) return MPI_SUCCESS;
  OK(compute());
  if (rank == 1) {
    await("held");
    return commit();
  }
  pthread_t thread;
  committer = pthread_self();
  signal(SIGUSR1, hold_until_noticed);
  CHECK(pthread_create(&thread, NULL, overtake_committer, NULL) == 0);
  about_to_block();
  OK(commit());
  CHECK(pthread_join(thread, NULL) == 0);
  return MPIX_TRY_RELOAD;
}
