// A resilient program that makes one of the usual mistakes, or none. Each step is an allreduce, and every second one
// ends with a checkpoint.
// Usage: mistaken MISTAKE [files=FOLDER] [result=FILE] [steps=N] [and any of the words below]
//   MISTAKE  none, variable, one-file, handle, request, deaf, slowly-deaf, stale or late-line
//   files    where it keeps its checkpoints; without it, Encore keeps them
//   result   rank 0 writes the result there, and nothing is printed
//   echo     rank 0 prints its standard input in the prologue; so does every rank with say=TEXT and $GREETING
//   verbose  it prints each step; label=TEXT begins the line of the result
//   noisy    it also prints its pid
//   polls    it waits with MPI_Test
//   due      it takes a checkpoint when one is due
//   again    it takes a checkpoint again when it has restored it
//   talks    its prologue communicates
//   calls    it makes many other kinds of call
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
  unsigned long step, value, drift;
} State;

static int rank;
static char** words;
static MPI_Comm team = MPI_COMM_NULL;

static const char* option(const char* name) {
  for (char** word = words + 2; *word != NULL; word++) {
    if (strncmp(*word, name, strlen(name)) == 0) return *word + strlen(name);
  }
  return NULL;
}

static int makes(const char* mistake) { return strcmp(words[1], mistake) == 0; }

static void list_handles(MPIX_Handles* handles) {
  handles->comms = &team;
  handles->comm_size = !makes("handle");
}

static void take_handles(MPIX_Handles handles) {
  if (handles.comm_size > 0) team = handles.comms[0];
  free(handles.comms), free(handles.grps), free(handles.types);
}

static void transfer(State* state, int epoch, int writing) {
  char path[4096];
  snprintf(path, sizeof path, "%s/state.%d.%d", option("files="), rank, makes("one-file") ? 0 : epoch % 2);
  FILE* file = fopen(path, writing ? "w" : "r");
  if (!file || (writing ? fwrite(state, sizeof *state, 1, file) : fread(state, sizeof *state, 1, file)) != 1) exit(9);
  fclose(file);
}

static void restore(State* state, int epoch) {
  if (option("files=")) {
    if (epoch > 0) transfer(state, epoch, 0);
    return;
  }
  MPIX_Protect("step", &state->step, sizeof state->step);
  MPIX_Protect("value", &state->value, sizeof state->value);
  if (!makes("variable")) MPIX_Protect("drift", &state->drift, sizeof state->drift);
  MPIX_Restore(NULL);
}

static int checkpoint(State* state, int* epoch) {
  int is_due = state->step % 2 == 0, token = 0;
  if (option("due") && MPIX_Checkpoint_due(&is_due)) return MPIX_TRY_RELOAD;
  if (!is_due) return MPI_SUCCESS;
  if (option("files=")) {
    transfer(state, ++*epoch, 1);
    if (MPI_Barrier(team)) return MPIX_TRY_RELOAD;  // all have written, which is the hardest case to catch
  }
  if (!makes("request")) return MPIX_Checkpoint_write();
  MPI_Request request;
  MPI_Irecv(&token, 1, MPI_INT, rank, 0, team, &request);
  MPIX_Checkpoint_write();
  MPI_Send(&rank, 1, MPI_INT, rank, 0, team);
  return MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static int add_up(const unsigned long* mine, unsigned long* sum) {
  if (makes("deaf") || makes("slowly-deaf")) {
    for (*sum = 0; *sum == 0;) {
      if (makes("slowly-deaf")) usleep(100);
      MPI_Allreduce(mine, sum, 1, MPI_UNSIGNED_LONG, MPI_SUM, team);
      if (*sum == *mine) *sum = 0;  // it never converges without the others
    }
    return MPI_SUCCESS;
  }
  if (!option("polls")) return MPI_Allreduce(mine, sum, 1, MPI_UNSIGNED_LONG, MPI_SUM, team);
  MPI_Request request;
  int code = MPI_Iallreduce(mine, sum, 1, MPI_UNSIGNED_LONG, MPI_SUM, team, &request);
  for (int is_done = 0; code == MPI_SUCCESS && !is_done; usleep(20))
    code = MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
  return code;
}

static void make_other_calls(void) {
  char text[MPI_MAX_LIBRARY_VERSION_STRING];
  int number, other;
  MPI_Aint start, extent;
  MPI_Group group;
  MPI_Datatype type;
  MPI_Info info;
  MPI_Comm_size(MPI_COMM_WORLD, &number), MPI_Comm_get_name(MPI_COMM_WORLD, text, &number);
  MPI_Comm_compare(MPI_COMM_WORLD, MPI_COMM_SELF, &number), MPI_Topo_test(MPI_COMM_WORLD, &number);
  MPI_Comm_group(MPI_COMM_WORLD, &group), MPI_Group_size(group, &number), MPI_Group_rank(group, &number);
  MPI_Group_compare(group, group, &number), MPI_Group_free(&group);
  MPI_Type_contiguous(2, MPI_INT, &type), MPI_Type_commit(&type), MPI_Type_size(type, &number);
  MPI_Type_get_extent(type, &start, &extent), MPI_Type_get_true_extent(type, &start, &extent), MPI_Type_free(&type);
  MPI_Info_create(&info), MPI_Info_set(info, "a", "b"), MPI_Info_get_nkeys(info, &number);
  MPI_Info_delete(info, "a"), MPI_Info_free(&info);
  MPI_Get_processor_name(text, &number), MPI_Get_version(&number, &other), MPI_Query_thread(&number);
  MPI_Error_class(MPI_ERR_ARG, &number), MPI_Get_address(text, &start),
      MPI_Pack_size(1, MPI_INT, MPI_COMM_SELF, &number);
}

static int main_loop(int argc, char** argv, int epoch, int* done) {
  (void)argc, (void)argv;
  static int entries;
  if (makes("stale") && entries++ > 0) raise(SIGABRT);
  State state = {0, (unsigned long)rank + 1, 0};
  if (epoch == 0 && MPI_Comm_dup(MPI_COMM_WORLD, &team)) return MPIX_TRY_RELOAD;
  epoch == 0 ? MPIX_Serialize_handles() : MPIX_Deserialize_handles();
  restore(&state, epoch);
  if (option("again") && epoch > 0 && checkpoint(&state, &epoch)) return MPIX_TRY_RELOAD;
  for (const unsigned long steps = option("steps=") ? strtoul(option("steps="), NULL, 10) : 8; state.step < steps;) {
    unsigned long sum;
    int code = add_up(&state.value, &sum);
    if (code != MPI_SUCCESS) return code;
    state.drift += ++state.step;
    state.value = (state.value * 31 + sum + state.drift) % 1000003 + 1;
    if (option("verbose")) printf("step %lu: %lu\n", state.step, state.value);
    if (option("due")) usleep(1000);
    if ((code = checkpoint(&state, &epoch)) != MPI_SUCCESS) return code;
    if (makes("late-line")) printf("saved step %lu\n", state.step);
  }
  if (!option("result=")) printf("%sresult %lu\n", option("label=") ? option("label=") : "", state.value);
  FILE* file = option("result=") && rank == 0 ? fopen(option("result="), "w") : NULL;
  if (file) fprintf(file, "heading\nresult %lu\n", state.value), fclose(file);
  *done = 1;
  return MPI_Barrier(team);
}

int main(int argc, char** argv) {
  words = argv;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (makes("request")) MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  for (int letter; option("echo") && (letter = getchar()) != EOF;) putchar(letter);
  if (option("say=")) puts(option("say="));
  if (getenv("GREETING")) puts(getenv("GREETING"));
  if (option("noisy")) printf("pid %d\n", (int)getpid());
  if (option("talks")) MPI_Barrier(MPI_COMM_WORLD);
  if (option("calls")) make_other_calls();
  MPIX_Serialize_handler_register(list_handles);
  MPIX_Deserialize_handler_register(take_handles);
  MPIX_Resilient_loop(main_loop, argc, argv);
  return MPI_Finalize();
}
