// The side channel between a scenario's processes, which outlives each of them.
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "scenario.h"

enum { MAX_RANKS = 16 };

static struct {
  atomic_bool failed;
  struct {
    atomic_int pid, lives;
    atomic_bool blocking;
  } ranks[MAX_RANKS];
} * shared;

static int folder, events;

int open_in_folder(const char* name, int flags) { return openat(folder, name, flags, 0600); }

void open_folder(const char* path) {
  folder = open(path, O_DIRECTORY);
  events = open_in_folder("events", O_WRONLY | O_CREAT | O_APPEND);
  const int file = open_in_folder("shared", O_RDWR | O_CREAT);
  if (size > MAX_RANKS || events < 0 || file < 0 || ftruncate(file, sizeof *shared) != 0) exit(2);
  shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (shared == MAP_FAILED || shared->failed) exit(2);
  close(file);
  note("start");
  shared->ranks[rank].pid = getpid();
  life = ++shared->ranks[rank].lives;
}

int count_restarts(void) {
  int count = 0;
  for (int peer = 0; peer < size; peer++) count += shared->ranks[peer].lives > 1 ? shared->ranks[peer].lives - 1 : 0;
  return count;
}

void note(const char* format, ...) {
  char text[2000], line[2048];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof text, format, values);
  va_end(values);
  const int length = snprintf(line, sizeof line, "%d %d %s\n", rank, getpid(), text);
  if (write(events, line, length) != length) _exit(2);
}

void check_equal(long long actual, long long expected, const char* text, const char* file, int line) {
  if (actual == expected) return;
  note("failed %s:%d: %s is %lld, not %lld (visit %d, %d restarts)", strrchr(file, '/') + 1, line, text, actual,
       expected, visits, restarts);
  shared->failed = true;
  _exit(1);
}

// One turn of a polling loop. The driver's time limit ends a wait that nothing else does.
static void doze(void) {
  if (shared->failed) _exit(1);
  usleep(200);
}

bool post(const char* mark) {
  const int file = open_in_folder(mark, O_CREAT | O_EXCL);
  return file >= 0 && close(file) == 0;
}

bool is_posted(const char* mark) { return faccessat(folder, mark, F_OK, 0) == 0; }

void await(const char* mark) {
  while (!is_posted(mark)) doze();
}

void meet(const char* mark) {
  char name[128];
  snprintf(name, sizeof name, "%s.%d", mark, rank);
  post(name);
  for (int peer = 0; peer < size; peer++) {
    snprintf(name, sizeof name, "%s.%d", mark, peer);
    await(name);
  }
}

void await_life(int peer, int number) {
  while (shared->ranks[peer].lives < number) doze();
}

static char process_state(int pid) {
  char path[64], state = '?';
  snprintf(path, sizeof path, "/proc/%d/stat", pid);
  FILE* file = fopen(path, "r");
  CHECK(file && fscanf(file, "%*d (%*[^)]) %c", &state) == 1);
  fclose(file);
  return state;
}

void about_to_block(void) { shared->ranks[rank].blocking = true; }

void await_blocked(int peer) {
  while (!shared->ranks[peer].blocking || process_state(shared->ranks[peer].pid) != 'S') doze();
  shared->ranks[peer].blocking = false;
}

void signal_rank(int peer, int number) {
  const int pid = shared->ranks[peer].pid;
  CHECK(pid > 1 && kill(pid, number) == 0);
  while (number == SIGSTOP && process_state(pid) != 'T') doze();
}

void die(void) { raise(SIGKILL); }

void fault(int victim) {
  await_life(victim, 1);
  const int lives = shared->ranks[victim].lives;
  char mark[64];
  snprintf(mark, sizeof mark, "fault.%d.%d", victim, lives);
  meet(mark);
  if (rank == victim) die();
  await_life(victim, lives + 1);  // mpirun has published the fault by the time that it starts a replacement
}
