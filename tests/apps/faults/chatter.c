// A resilient program that prints everywhere: before MPI_Init, in its prologue, in each step, across checkpoints and
// after MPI_Finalize. Each step is two allreduces and a checkpoint.
// Usage: chatter STEPS [pause=MICROSECONDS] [lines=PER_STEP] [abort=STEP] [gate=FILE] [compute=MILLISECONDS]
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank;
static char** words;

static const char* option(const char* name, const char* otherwise) {
  for (char** word = words + 2; *word != NULL; word++) {
    if (strncmp(*word, name, strlen(name)) == 0) return *word + strlen(name);
  }
  return otherwise;
}

static void note_signal(int number) {
  (void)number;
  if (write(STDERR_FILENO, "handled\n", 8) < 0) _exit(1);
}

static void spend_time(long step) {
  usleep((useconds_t)atol(option("pause=", "0")));
  if (step != 2) return;
  const char* gate = option("gate=", NULL);
  if (gate != NULL) fprintf(stderr, "rank %d pid %d waits\n", rank, (int)getpid());
  while (gate != NULL && access(gate, F_OK) != 0) usleep(1000);
  const double end = MPI_Wtime() + atof(option("compute=", "0")) / 1000;
  while (rank == 1 && MPI_Wtime() < end) continue;
}

static int main_loop(int argc, char** argv, int epoch, int* done) {
  (void)argc;
  unsigned long value = (unsigned long)rank + 1, sum = 0;
  MPIX_Protect("value", &value, sizeof value);
  MPIX_Restore(NULL);
  if (epoch == 0) printf("start,");
  for (long step = epoch; step < atol(argv[1]); step++) {
    printf(" step %ld\n", step);
    for (long line = atol(option("lines=", "0")); line > 0; line--) printf("\x1e%ld %060lu\n", line, value);
    spend_time(step);
    if (rank == 1 && step == atol(option("abort=", "-1"))) MPI_Abort(MPI_COMM_WORLD, 3);
    for (int half = 0; half < 2; half++) {
      if (MPI_Allreduce(&value, &sum, 1, MPI_UNSIGNED_LONG, MPI_SUM, MPI_COMM_WORLD)) return MPIX_TRY_RELOAD;
      value = value * 31 + sum;
    }
    printf("value %lu,", value);
    if (MPIX_Checkpoint_write()) return MPIX_TRY_RELOAD;
  }
  printf(" result %lu\n", value);
  *done = 1;
  return MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
  words = argv;
  signal(SIGUSR2, note_signal);
  puts("before MPI_Init");
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  printf("prologue of rank %d\n", rank);
  MPIX_Resilient_loop(main_loop, argc, argv);
  MPI_Finalize();
  puts("after MPI_Finalize");
  return 0;
}
