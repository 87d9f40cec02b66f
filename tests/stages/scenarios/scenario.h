// What the scenarios share. Each is the body of a Stages program that stages its own faults; around it runs a small
// computation whose result must equal the fault-free one. Usage: scenarios FOLDER NAME [VARIANT]
//
// Ranks order their steps through files in FOLDER, never through MPI or sleeps, and write what they see to
// FOLDER/events for the driver.
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  const char* name;
  int (*body)(void);       // runs at each entry into the loop; returns MPI_SUCCESS or MPIX_TRY_RELOAD
  void (*loop)(void);      // takes the place of the published loop, and of the body
  void (*prologue)(void);  // runs before the first Stages call
  void (*epilogue)(void);  // takes the place of MPI_Finalize
  MPIX_Serialize_handler list;
  MPIX_Deserialize_handler take;
  bool fatal;    // leave the error handlers as MPI_ERRORS_ARE_FATAL
  bool threads;  // ask for MPI_THREAD_MULTIPLE
} Scenario;

void add_scenario(Scenario scenario);

#define DECLARE_SCENARIO(title, ...) \
  __attribute__((constructor)) static void add_##title(void) { add_scenario((Scenario){.name = #title, __VA_ARGS__}); }

// Declares a scenario and opens the definition of its body.
#define SCENARIO(title, ...)                            \
  static int title(void);                               \
  DECLARE_SCENARIO(title, .body = (title), __VA_ARGS__) \
  static int title(void)

// Where this process stands.
extern int rank, size;
extern int epoch;     // kept current by commit()
extern int life;      // 1 in a rank's first process, 2 in its first replacement, and so on
extern int visits;    // this process's entries into the loop
extern int restarts;  // processes started again in the whole job, as of the latest entry
extern const char* variant;
bool variant_is(const char* name);

// Reporting. A failed check is recorded, so it fails the test even if mpirun takes the exit for part of a fault.
__attribute__((format(printf, 1, 2))) void note(const char* format, ...);
void check_equal(long long actual, long long expected, const char* text, const char* file, int line);
const char* error_text(int code);
#define CHECK(condition) check_equal(!!(condition), 1, #condition, __FILE__, __LINE__)
#define CHECK_EQUAL(actual, expected) check_equal(actual, expected, #actual, __FILE__, __LINE__)
#define OK(call) CHECK_EQUAL(call, MPI_SUCCESS)
#define RELOADS(call) CHECK_EQUAL(call, MPIX_TRY_RELOAD)
#define TRY(call)                           \
  do {                                      \
    const int tried = (call);               \
    if (tried != MPI_SUCCESS) return tried; \
  } while (0)
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

// Ordering. None of these calls MPI.
bool post(const char* mark);  // true only for the job's first post of this mark
bool is_posted(const char* mark);
void await(const char* mark);
void meet(const char* mark);  // a barrier, once for each mark
void await_life(int peer, int number);
void about_to_block(void);     // announces a call that will wait ...
void await_blocked(int peer);  // ... and this returns once the peer sleeps in it
void signal_rank(int peer, int number);

// Faults.
void die(void);
// All ranks call this. The victim dies; the others return with the fault pending and not yet noticed.
void fault(int victim);

// The computation. Each step is a compute() and a commit(), and makes one epoch.
enum { LAST_EPOCH = 8 };
int compute(void);
int commit(void);
int advance_to(int target);
void enter(int at_epoch);  // what every entry into the loop begins with
int finish(void);          // takes the remaining steps and prints the result

void free_arrays(MPIX_Handles handles);
uint64_t digest(uint64_t seed, const void* data, size_t bytes);

// For main().
void open_folder(const char* path);
int count_restarts(void);
int open_in_folder(const char* name, int flags);

#ifdef __cplusplus
}
#endif
