// Rules 20 to 23: regions and restart files.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scenario.h"

static int value_at(int at_epoch) { return 100 * at_epoch + rank; }

static void note_error(int code, int expected) {
  CHECK_EQUAL(code, expected);
  note("refused %s", error_text(code));
}

// Steps to `target` with `*value` following the epoch, and spoils it after each commit.
static int advance_with(int* value, int target) {
  while (epoch < target) {
    TRY(compute());
    *value = value_at(epoch + 1);
    TRY(commit());
    *value = -1;
  }
  return MPI_SUCCESS;
}

SCENARIO(regions_return) {
  int value = value_at(0);
  OK(MPIX_Protect("value", &value, sizeof value));
  OK(MPIX_Protect("nothing", NULL, 0));
  OK(MPIX_Restore(NULL));
  CHECK_EQUAL(value, value_at(epoch));
  TRY(advance_with(&value, restarts == 0 ? 3 : restarts == 1 ? 4 : LAST_EPOCH));
  if (restarts < 2) fault(restarts);
  return MPI_SUCCESS;
}

SCENARIO(regions_change_size) {
  MPI_Count bytes = -1;
  OK(MPIX_Protected_size("list", &bytes));
  CHECK_EQUAL(bytes, epoch % 3 * 300000);
  static char list[600000];
  OK(MPIX_Protect("list", list, bytes));
  OK(MPIX_Restore("list"));
  for (MPI_Count i = 0; i < bytes; i++) CHECK_EQUAL(list[i], epoch);
  while (epoch < LAST_EPOCH) {
    memset(list, epoch + 1, sizeof list);
    OK(MPIX_Protect("list", list, (epoch + 1) % 3 * 300000L));
    TRY(advance_to(epoch + 1));
    if (epoch == restarts + 1 && epoch < 6) fault(1);
  }
  return MPI_SUCCESS;
}

static const char* one_page(void* state, MPI_Count* bytes) { return (void)state, *bytes = 4096, NULL; }

static const char* fill_or_die(void* state, void* to, MPI_Count bytes) {
  memset(to, *(int*)state, bytes / 2);
  if (rank == 1 && epoch == 3 && restarts == 0) die();
  memset(to, *(int*)state, bytes);
  return NULL;
}

static const char* expect_epoch(void* state, const void* from, MPI_Count bytes) {
  for (MPI_Count i = 0; i < bytes; i++) CHECK_EQUAL(((const char*)from)[i], epoch);
  note("loaded %d", *(int*)state = epoch);
  return NULL;
}

SCENARIO(death_in_mid_copy) {
  static const MPIX_Region_functions functions = {one_page, fill_or_die, expect_epoch, NULL};
  static int filling;
  OK(MPIX_Protect_with("page", &functions, &filling));
  OK(MPIX_Restore(NULL));
  while (epoch < LAST_EPOCH) TRY(advance_to(filling = epoch + 1));
  return MPI_SUCCESS;
}

// The region of the first entry is gone at the second, and a checkpoint that read it would crash.
SCENARIO(loop_protections_end) {
  if (restarts > 0) {
    note_error(MPIX_Restore("page"), MPI_ERR_ARG);
    return MPI_SUCCESS;
  }
  void* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  OK(MPIX_Protect("page", page, 4096));
  OK(advance_to(2));
  mprotect(page, 4096, PROT_NONE);
  fault(2);
  return compute();
}

static int early;

static void protect_early(void) {
  early = value_at(0);
  OK(MPIX_Protect("early", &early, sizeof early));
}

// The variant is the epoch of the fault.
SCENARIO(protected_before_the_loop, .prologue = protect_early) {
  OK(MPIX_Restore(NULL));
  CHECK_EQUAL(early, value_at(epoch));
  if (restarts > 0) return MPI_SUCCESS;
  TRY(advance_with(&early, variant[0] - '0'));
  early = -1;
  fault(2);
  return MPI_SUCCESS;
}

SCENARIO(moved_in_the_loop, .prologue = protect_early) {
  static int elsewhere;
  if (visits == 2) note_error(MPIX_Restore(NULL), MPI_ERR_ARG);
  OK(MPIX_Protect("early", &elsewhere, sizeof elsewhere));
  TRY(advance_to(2));
  if (restarts == 0) fault(2);
  return MPI_SUCCESS;
}

SCENARIO(restore_mistakes) {
  static int first = 1, second[2] = {2, 3};
  OK(MPIX_Protect("first", &first, sizeof first));
  OK(MPIX_Protect("second", second, sizeof second));
  OK(advance_to(1));
  first = 7;
  OK(MPIX_Protect("second", second, sizeof *second));
  note_error(MPIX_Restore(NULL), MPI_ERR_COUNT);
  CHECK_EQUAL(first, 7);
  OK(MPIX_Protect("third", &first, sizeof first));
  note_error(MPIX_Restore("third"), MPI_ERR_ARG);
  note_error(MPIX_Unprotect("fourth"), MPI_ERR_ARG);
  note_error(MPIX_Protect("", &first, 1), MPI_ERR_ARG);
  note_error(MPIX_Protect("first", &first, -1), MPI_ERR_COUNT);
  note_error(MPIX_Protect("first", NULL, 1), MPI_ERR_BUFFER);
  const char* names[] = {"first", "second", "third"};
  for (int i = 0; i < LENGTH(names); i++) OK(MPIX_Unprotect(names[i]));
  OK(advance_to(2));
  MPI_Count bytes;
  note_error(MPIX_Protected_size("first", &bytes), MPI_ERR_ARG);
  return MPI_SUCCESS;
}

// Rank 1's second region cannot be stored: the variant says what it lacks.
SCENARIO(too_little_memory) {
  int value = value_at(0);
  OK(MPIX_Protect("value", &value, sizeof value));
  OK(MPIX_Restore(NULL));
  CHECK_EQUAL(value, value_at(epoch));
  if (restarts > 0) return advance_with(&value, LAST_EPOCH);
  OK(advance_with(&value, 2));
  if (rank == 1) {
    const struct rlimit megabyte = {1 << 20, 1 << 20};
    if (variant_is("limit")) setrlimit(RLIMIT_FSIZE, &megabyte);
    OK(MPIX_Protect("vast", &value, variant_is("limit") ? 1L << 21 : 1L << 50));
  }
  note_error(MPIX_Checkpoint_write(), MPI_ERR_NO_MEM);
  fault(1);
  return compute();
}

SCENARIO(over_4_gib) {
  const size_t bytes = (4UL << 30) + 4096;
  char* data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  madvise(data, bytes, MADV_HUGEPAGE);
  OK(MPIX_Protect("vast", data, (MPI_Count)bytes));
  if (restarts == 0) {
    data[0] = 1, data[1UL << 31] = 2, data[bytes - 1] = 3;
    OK(advance_to(1));
    die();
  }
  OK(MPIX_Restore(NULL));
  CHECK(data[0] == 1 && data[1UL << 31] == 2 && data[bytes - 1] == 3 && data[4095] == 0);
  OK(MPIX_Unprotect("vast"));
  return MPI_SUCCESS;
}

static FILE* open_restart_file(const char* name, bool writing) {
  char path[MPIX_MAX_PATH];
  OK(MPIX_Checkpoint_path(name, writing, path));
  note("path %s", path);
  return fopen(path, writing ? "w" : "r");
}

// The victim dies with the next epoch's file half written.
SCENARIO(restart_files) {
  int value = value_at(0);
  FILE* file = open_restart_file("state 1.bin", false);
  CHECK_EQUAL(file != NULL, epoch > 0);
  if (file != NULL) CHECK(fread(&value, sizeof value, 1, file) == 1 && fclose(file) == 0);
  CHECK_EQUAL(value, value_at(epoch));
  while (epoch < LAST_EPOCH) {
    file = open_restart_file("state 1.bin", true);
    value = value_at(epoch + 1);
    CHECK(fwrite(&value, sizeof value, 1, file) == 1 && fclose(file) == 0);
    if (epoch == 3 && restarts == 0) fault(1);
    TRY(advance_to(epoch + 1));
  }
  return MPI_SUCCESS;
}

SCENARIO(restart_file_mistakes) {
  char path[MPIX_MAX_PATH];
  note_error(MPIX_Checkpoint_path("../up", 1, path), MPI_ERR_ARG);
  OK(MPIX_Checkpoint_path("promised", 1, path));
  note_error(MPIX_Checkpoint_write(), MPI_ERR_OTHER);
  CHECK_EQUAL(fclose(fopen(path, "w")), 0);
  OK(advance_to(1));
  note_error(MPIX_Checkpoint_path("other", 0, path), MPI_ERR_ARG);
  return MPI_SUCCESS;
}

// Rank 0 is slow, yet all must get the same answers.
SCENARIO(due_is_agreed) {
  int asked = 0;
  for (int found = 0; found < 3; asked++) {
    if (rank == 0) usleep(300);
    int is_due = -1;
    OK(MPIX_Checkpoint_due(&is_due));
    if (is_due) OK(advance_to(++found));
    if (asked == 200 && variant_is("never")) break;
  }
  note("asked %d times by epoch %d", asked, epoch);
  return MPI_SUCCESS;
}
