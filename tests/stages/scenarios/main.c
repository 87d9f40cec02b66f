// Runs one scenario inside the published loop.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scenario.h"

int rank, size, epoch, life, visits, restarts;
const char* variant = "";

static Scenario scenarios[128];
static int scenario_count;

void add_scenario(Scenario scenario) { scenarios[scenario_count++] = scenario; }

bool variant_is(const char* name) { return strcmp(variant, name) == 0; }

const char* error_text(int code) {
  static char text[MPI_MAX_ERROR_STRING];
  int length;
  OK(MPI_Error_string(code, text, &length));
  return text;
}

void free_arrays(MPIX_Handles handles) {
  free(handles.comms);
  free(handles.grps);
  free(handles.types);
}

static void published_loop(const Scenario* scenario) {
  for (;;) {
    int at_epoch = -1;
    OK(MPIX_Get_fault_epoch(&at_epoch));
    enter(at_epoch);
    int code = scenario->body();
    if (code == MPI_SUCCESS) code = finish();
    if (code == MPI_SUCCESS) return;
    if (code != MPIX_TRY_RELOAD) note("error %s", error_text(code));
    RELOADS(code);
    if (scenario->list) OK(MPIX_Deallocate_stale_resources(scenario->list));
    OK(MPIX_Checkpoint_read());
  }
}

static void run(const Scenario* scenario, const char* folder) {
  const int wanted = scenario->threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
  int provided;
  MPI_Init_thread(NULL, NULL, wanted, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  open_folder(folder);
  CHECK(provided >= wanted);
  if (!scenario->fatal) {
    OK(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    OK(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));
  }
  if (scenario->prologue) scenario->prologue();
  if (scenario->list) OK(MPIX_Serialize_handler_register(scenario->list));
  if (scenario->take) OK(MPIX_Deserialize_handler_register(scenario->take));
  scenario->loop ? scenario->loop() : published_loop(scenario);
  scenario->epilogue ? scenario->epilogue() : OK(MPI_Finalize());
}

int main(int argc, char** argv) {
  if (argc > 3) variant = argv[3];
  for (int i = 0; argc > 2 && i < scenario_count; i++) {
    if (strcmp(scenarios[i].name, argv[2]) != 0) continue;
    run(&scenarios[i], argv[1]);
    return 0;
  }
  fputs("usage: scenarios FOLDER NAME [VARIANT]\n", stderr);
  return 2;
}

SCENARIO(undisturbed) { return MPI_SUCCESS; }

// The last rank dies once, at epoch 2.
SCENARIO(one_fault) {
  TRY(advance_to(2));
  if (restarts == 0) fault(size - 1);
  return MPI_SUCCESS;
}
