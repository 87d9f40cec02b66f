// Rules 14 to 19: who is started again, and when a job gives up.
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "scenario.h"

static void wait_to_be_killed(void) { await("never"); }

static int fault_once(int victim) {
  TRY(advance_to(2));
  if (restarts == 0) fault(victim);
  return MPI_SUCCESS;
}

// Notes what the process was started with, and then changes it.
static void note_setting(void) {
  char folder[1024];
  const char* colour = getenv("COLOUR");
  note("setting %s|%s|%s", variant, colour ? colour : "", getcwd(folder, sizeof folder));
  CHECK(setenv("COLOUR", "changed", 1) == 0 && chdir("/") == 0);
}

SCENARIO(same_setting, .prologue = note_setting) { return fault_once(1); }

// The first process reads only part of its input if the variant is "part".
static void note_input(void) {
  const size_t limit = life == 1 && variant_is("part") ? 10 : SIZE_MAX;
  char block[4096];
  size_t total = 0;
  uint64_t bits = 0;
  if (rank != 0) return;
  for (size_t count; total < limit && (count = fread(block, 1, sizeof block, stdin)) > 0; total += count) {
    bits = digest(bits, block, count);
  }
  note("input %zu %016" PRIx64, total, bits);
}

SCENARIO(same_input, .prologue = note_input) { return fault_once(0); }

static void stall_rank_1(void) {
  if (rank == 1 && life == 1) post("stalled"), wait_to_be_killed();
}

SCENARIO(survivor_in_prologue, .prologue = stall_rank_1) {
  if (rank == 0) post("entered");
  if (rank == 2 && life == 1) await("stalled"), await("entered"), die();
  return MPI_SUCCESS;
}

// Rank 2 dies after the last barrier. Rank 1 is then inside MPI_Finalize, and rank 0 gets there later.
static void finalize_around_a_death(void) {
  if (life == 1) {
    meet("finished");
    if (rank == 2) await_blocked(1), die();
    if (rank == 0) await_life(2, 2);
    about_to_block();
  }
  OK(MPI_Finalize());
  note("finalized");
}

SCENARIO(survivors_in_finalize, .epilogue = finalize_around_a_death) { return MPI_SUCCESS; }

static void make_rank_1_fatal(void) {
  if (rank == 1) OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL));
}

SCENARIO(fatal_survivor, .prologue = make_rank_1_fatal) { return fault_once(2); }

// Rank 1 ends, in the way that the variant names, between the error and MPIX_Checkpoint_read.
SCENARIO(survivor_on_garbage) {
  TRY(fault_once(2));
  const int code = MPI_Barrier(MPI_COMM_WORLD);
  if (code != MPIX_TRY_RELOAD || rank != 1) return code;
  if (variant_is("exit")) exit(3);
  if (variant_is("success")) exit(0);
  if (variant_is("abort")) MPI_Abort(MPI_COMM_WORLD, 4);
  prctl(PR_SET_DUMPABLE, 0);  // no core file
  signal(SIGSEGV, SIG_DFL);
  return raise(SIGSEGV);
}

static void check_nothing(void) {
  int at_epoch;
  MPIX_Get_fault_epoch(&at_epoch);
  enter(at_epoch);
  for (int step = at_epoch; step < LAST_EPOCH; step++) {
    if (step == 2 && restarts == 0) fault(2);
    compute();
    commit();
  }
  finish();
}

DECLARE_SCENARIO(unchecked_fatal, .loop = check_nothing, .fatal = true)
DECLARE_SCENARIO(unchecked_returning, .loop = check_nothing)

static void announce_joining(void) {
  if (life > 1) about_to_block();
}

// Rank 1 stays out of MPI until rank 0 and the replacement both sleep in the recovery.
SCENARIO(computing_survivor, .prologue = announce_joining) {
  TRY(fault_once(2));
  if (restarts > 0) {
    CHECK(is_posted("computed"));
    return MPI_SUCCESS;
  }
  if (rank == 1) await_blocked(0), await_blocked(2), post("computed");
  RELOADS(MPI_Barrier(MPI_COMM_WORLD));
  about_to_block();
  return MPIX_TRY_RELOAD;
}

static void talk_in_prologue(void) {
  int value = 0;
  if (variant_is("all")) {
    OK(MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD));
  } else if (rank < 2) {
    OK(MPI_Sendrecv_replace(&value, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
  }
}

SCENARIO(talking_prologue, .prologue = talk_in_prologue) {
  TRY(advance_to(life == 1 ? 2 : 4));
  if (life < 3) fault(2);
  return MPI_SUCCESS;
}

// The first ranks die together. A last rank that is spared holds the recovery open until all are replaced.
static int die_together(int victims) {
  TRY(advance_to(2));
  if (restarts > 0) return MPI_SUCCESS;
  meet("together");
  if (rank < victims) die();
  for (int victim = 0; victim < victims; victim++) await_life(victim, 2);
  return MPI_SUCCESS;
}

SCENARIO(all_die) { return die_together(size); }
SCENARIO(all_but_one_die) { return die_together(size - 1); }

// The variant is how many of rank 2's replacements die in their prologue.
static void kill_replacements(void) {
  if (life > 1 && life <= 1 + atoi(variant)) die();
}

SCENARIO(replacements_die, .prologue = kill_replacements) { return fault_once(2); }

// Rank 1 kills rank 0 while that waits in MPIX_Checkpoint_read.
SCENARIO(death_inside_read) {
  TRY(fault_once(2));
  if (restarts > 0) return MPI_SUCCESS;
  if (rank == 1) await_blocked(0), signal_rank(0, SIGKILL), await_life(0, 2);
  RELOADS(MPI_Barrier(MPI_COMM_WORLD));
  about_to_block();
  return MPIX_TRY_RELOAD;
}

// Puts a line into the buffers of standard output and of a file, neither of which a SIGKILL would empty.
static void print_buffered(const char* text) {
  static FILE* file;
  if (!file) {
    file = fdopen(open_in_folder("stream", O_WRONLY | O_CREAT | O_APPEND), "a");
    setvbuf(stdout, NULL, _IOFBF, 4096);
  }
  printf("%s\n", text);
  fprintf(file, "%s\n", text);
}

static void die_after_finalize(void) {
  if (rank == 0) print_buffered("last words");
  if (rank == 1) await_blocked(0), post("all there");
  about_to_block();
  OK(MPI_Finalize());
  CHECK(is_posted("all there"));
  if (rank == 0) die();
}

SCENARIO(late_death, .epilogue = die_after_finalize) { return MPI_SUCCESS; }

// Rank 0 dies right after each of the two checkpoint calls.
SCENARIO(checkpoints_flush) {
  if (restarts == 0) {
    if (rank == 0) print_buffered("before write");
    OK(advance_to(1));
    fault(0);
  } else if (restarts == 1) {
    fault(1);
    if (rank == 0) print_buffered("before read");
  } else if (restarts == 2) {
    fault(0);
  }
  return MPI_SUCCESS;
}

SCENARIO(always_dies) {
  TRY(advance_to(2));
  fault(1);
  return MPI_SUCCESS;
}

SCENARIO(dies_twice_an_epoch) {
  TRY(advance_to(1 + restarts / 2));
  if (restarts < 10) fault(1);
  return MPI_SUCCESS;
}

SCENARIO(always_rolls_back) {
  TRY(advance_to(2));
  return rank == 1 ? MPIX_TRY_RELOAD : MPI_Barrier(MPI_COMM_WORLD);
}

SCENARIO(asks_for_restart) {
  TRY(advance_to(2));
  if (life > 1 && !variant_is("always")) return MPI_SUCCESS;
  TRY(MPI_Barrier(MPI_COMM_WORLD));  // so that every process has noted its entry
  if (variant_is("after a fault")) fault(2);
  if (rank == 1) note("returned %d", MPIX_Restart_ranks("its cache is stale"));
  wait_to_be_killed();
  return MPI_SUCCESS;
}

// Rank 1 dies before it makes any Stages call. Rank 0 has made one by then only if the variant says so.
static void die_early(void) {
  int code;
  if (life > 1) return;
  if (rank == 0 && variant_is("one call")) OK(MPIX_FT_errno(&code));
  meet("early");
  if (rank == 1) die();
  wait_to_be_killed();
}

SCENARIO(early_death, .prologue = die_early) { return MPI_SUCCESS; }

SCENARIO(deliberate_end) {
  TRY(advance_to(2));
  meet("ending");
  if (rank == 1 && variant_is("exit")) exit(5);
  if (rank == 1) MPI_Abort(MPI_COMM_WORLD, 6);
  return MPI_SUCCESS;
}
