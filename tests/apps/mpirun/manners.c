/* An MPI program whose behaviour the tests of mpirun choose: manners MODE [RANK [NUMBER]]. */
#define _GNU_SOURCE
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char* mode;
static int rank, chosen_rank, number;

static int is(const char* name) { return strcmp(mode, name) == 0; }

static void announce(int epoch) {
  printf("rank %d pid %d epoch %d\n", rank, (int)getpid(), epoch);
  fflush(stdout);
}

static void digest_input(void) {
  static unsigned char block[1 << 16];
  unsigned long bytes = 0, sum = 0;
  for (size_t got; (got = fread(block, 1, sizeof block, stdin)) > 0; bytes += got) {
    for (size_t i = 0; i < got; ++i) sum += block[i];
  }
  printf("read %lu bytes with sum %lu\n", bytes, sum);
}

/* "stages" commits NUMBER epochs. "serve" commits one and then waits for a fault, NUMBER times. */
static int main_loop(int argc, char** argv, int epoch, int* done) {
  (void)argc;
  (void)argv;
  if (is("serve") && epoch < number) {
    int code = MPIX_Checkpoint_write();
    if (code != MPI_SUCCESS) return code;
    announce(epoch + 1);
    return MPI_Recv(&code, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  for (; epoch < number; ++epoch) {
    if (is("exit-in-loop") && rank == chosen_rank && epoch == 1) _exit(137);
    if (is("crash-in-loop") && rank == chosen_rank && epoch == 1) raise(SIGKILL);
    const int code = MPIX_Checkpoint_write();
    if (code != MPI_SUCCESS) return code;
  }
  const int code = MPI_Barrier(MPI_COMM_WORLD);
  *done = code == MPI_SUCCESS;
  return code;
}

static void* initialize(void* unused) {
  int provided = 0;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
  return unused;
}

static void misbehave(void) {
  if (is("abort")) {
    printf("last words");
    MPI_Abort(MPI_COMM_WORLD, number);
  }
  if (is("exit")) _exit(number);
  if (is("raise")) raise(number);
}

int main(int argc, char** argv) {
  mode = argv[1];
  chosen_rank = argc > 2 ? atoi(argv[2]) : -1;
  number = argc > 3 ? atoi(argv[3]) : 0;
  if (is("init-in-thread")) {
    pthread_t thread;
    pthread_create(&thread, NULL, initialize, NULL);
    pthread_join(thread, NULL);
  } else {
    initialize(NULL);
  }
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  if (is("hello")) {
    int size = 0, found = 0, *section = NULL;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &section, &found);
    printf("rank %d of %d in section %d\n", rank, size, found ? *section : -1);
  } else if (is("idle")) {
    announce(0);
    for (;;) pause();
  } else if (is("handle-sigterm")) {
    signal(SIGTERM, SIG_IGN);
    announce(0);
    if (getchar() != EOF) puts("handled");
  } else if (is("prompt")) {
    printf("name? ");
    if (getchar() == EOF) return 1;
  } else if (is("abort") || is("exit") || is("raise") || is("fail-late")) {
    if (rank == chosen_rank) misbehave();
  } else {
    if (is("input") && rank == 0) digest_input();
    MPIX_Resilient_loop(main_loop, argc, argv);
  }

  MPI_Finalize();
  if (is("fail-late") && rank == chosen_rank) return number;
  if (is("fail-late")) printf("rank %d ran to its end\n", rank);
  return 0;
}
