// Kills ranks in turn, or their nodes, and prints for each fault the milliseconds from the kill until the last rank has
// restored its 1 MiB and finished an allreduce. Usage: node_recovery FOLDER rank|node FIRST-VICTIM FAULTS WORK_MS
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

#include "killing.h"

enum { words = (1 << 20) / sizeof(uint64_t) };

static int rank, size, first_victim, faults;
static bool kills_nodes;
static double work_us;
static volatile double* killed_us;
static uint64_t field[words];

static uint64_t word_at(int index, int epoch) { return ((uint64_t)index * size + rank) * (faults + 1) + epoch; }

// This process's parent is its node's agent, and the kernel kills the node's ranks with that.
static void kill_node(void) {
  const pid_t agent = getppid();
  const long handle = agent > 1 ? syscall(SYS_pidfd_open, agent, 0) : -1;
  if (handle < 0 || getppid() != agent) MPI_Abort(MPI_COMM_WORLD, 3);
  *killed_us = now_us();
  if (syscall(SYS_pidfd_send_signal, handle, SIGKILL, NULL, 0) != 0) MPI_Abort(MPI_COMM_WORLD, 3);
}

static void kill_rank(void) {
  *killed_us = now_us();
  raise(SIGKILL);
}

static int time_recovery(int epoch) {
  if (MPIX_Restore(NULL) != MPI_SUCCESS) MPI_Abort(MPI_COMM_WORLD, 4);
  int ranks = 1;
  int code = MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  double back_us = now_us();
  if (code == MPI_SUCCESS) code = MPI_Allreduce(MPI_IN_PLACE, &back_us, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (code != MPI_SUCCESS) return code;
  for (int i = 0; i < words; i++) {
    if (field[i] != word_at(i, epoch) || ranks != size) MPI_Abort(MPI_COMM_WORLD, 4);
  }
  if (rank == 0) printf("%.6f\n", (back_us - *killed_us) / 1e3);
  return MPI_SUCCESS;
}

static int main_loop(int argc, char** argv, int epoch, int* done) {
  (void)argc, (void)argv;
  MPIX_Protect("field", field, sizeof field);
  int code = epoch > 0 ? time_recovery(epoch) : MPI_SUCCESS;
  *done = code == MPI_SUCCESS && epoch == faults;
  if (code != MPI_SUCCESS || *done) return code;

  for (int i = 0; i < words; i++) field[i] = word_at(i, epoch + 1);
  code = MPIX_Checkpoint_write();
  if (code == MPI_SUCCESS) code = work(work_us);
  if (code != MPI_SUCCESS) return code;
  memset(field, 0, sizeof field);
  if (rank == (first_victim + epoch) % size) kills_nodes ? kill_node() : kill_rank();
  return work(60e6);
}

int main(int argc, char** argv) {
  if (argc != 6) return fputs("usage: node_recovery FOLDER rank|node FIRST-VICTIM FAULTS WORK_MS\n", stderr), 2;
  killed_us = map_time_of_kill(argv[1]);
  kills_nodes = strcmp(argv[2], "node") == 0;
  first_victim = atoi(argv[3]);
  faults = atoi(argv[4]);
  work_us = 1e3 * atoi(argv[5]);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPIX_Resilient_loop(main_loop, argc, argv);
  return MPI_Finalize();
}
