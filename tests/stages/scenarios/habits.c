// What real programs do that the published form does not: poll, ignore results, give up early.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scenario.h"

static MPI_Comm comm = MPI_COMM_NULL;

static void list(MPIX_Handles* handles) { handles->comms = &comm, handles->comm_size = 1; }

static void take(MPIX_Handles handles) {
  comm = handles.comms[0];
  free_arrays(handles);
}

SCENARIO(polling) {
  TRY(advance_to(2));
  if (restarts > 0) return MPI_SUCCESS;
  int value, flag, index;
  MPI_Request request;
  OK(MPI_Irecv(&value, 1, MPI_INT, size - 1, 0, MPI_COMM_WORLD, &request));
  fault(size - 1);
  for (flag = 0; !flag;) MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
  for (flag = 0; !flag;) MPI_Testall(1, &request, &flag, MPI_STATUSES_IGNORE);
  for (index = 0; index != MPI_UNDEFINED;) MPI_Waitany(1, &request, &index, MPI_STATUS_IGNORE);
  for (value = 0; value != MPI_UNDEFINED;) MPI_Waitsome(1, &request, &value, &index, MPI_STATUSES_IGNORE);
  return MPIX_TRY_RELOAD;
}

SCENARIO(deaf) {
  TRY(advance_to(2));
  if (restarts > 0) return MPI_SUCCESS;
  fault(size - 1);
  for (int sum = 0; rank == 0 && sum != size;) MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  return MPIX_TRY_RELOAD;
}

SCENARIO(garbage_is_listed, .list = list, .take = take) {
  if (rank == 1) memset(&comm, 0, sizeof comm);
  CHECK_EQUAL(MPIX_Serialize_handles(), rank == 1 ? MPI_ERR_COMM : MPI_SUCCESS);
  CHECK_EQUAL(MPIX_Checkpoint_write(), MPI_ERR_COMM);
  comm = MPI_COMM_NULL;
  return MPIX_Serialize_handles();
}

static void serialize_nothing(void) {
  OK(MPIX_Serialize_handler_register(list));
  OK(MPIX_Serialize_handles());
  if (variant_is("relaunch")) OK(MPI_Barrier(MPI_COMM_WORLD));
}

// The loop serializes at epoch 0 only, and names the communicator between two faults.
SCENARIO(serializes_once, .prologue = serialize_nothing, .list = list, .take = take) {
  if (epoch == 0) {
    OK(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
    OK(MPIX_Serialize_handles());
  } else {
    OK(MPIX_Deserialize_handles());
  }
  if (epoch == 2) OK(MPI_Comm_set_name(comm, "late"));
  if (epoch < 4) {
    TRY(advance_to(epoch + 2));
    fault(size - 1);
    return MPI_Barrier(MPI_COMM_WORLD);
  }
  char name[MPI_MAX_OBJECT_NAME];
  int length;
  OK(MPI_Comm_get_name(comm, name, &length));
  CHECK(strcmp(name, "late") == 0);
  return MPI_SUCCESS;
}

static int meet_on_delete(MPI_Comm owner, int key, void* value, void* state) {
  (void)key, (void)value, (void)state;
  return MPI_Barrier(owner);
}

SCENARIO(delete_callback_communicates, .list = list, .take = take) {
  TRY(advance_to(2));
  if (restarts > 0) return MPI_SUCCESS;
  int key;
  OK(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, meet_on_delete, &key, NULL));
  OK(MPI_Comm_dup(MPI_COMM_WORLD, &comm));
  OK(MPI_Comm_set_attr(comm, key, NULL));
  fault(size - 1);
  return MPI_Barrier(comm);
}

static void give_up_if_replacement(void) {
  if (life > 1) exit(MPI_Finalize());
}

SCENARIO(replacement_gives_up, .prologue = give_up_if_replacement) {
  TRY(advance_to(2));
  fault(size - 1);
  return MPI_SUCCESS;
}

SCENARIO(prints_and_is_killed) {
  printf("last words of rank %d\n", rank);
  meet("printed");
  if (rank == 0) MPI_Abort(MPI_COMM_WORLD, 3);
  await("never");
  return MPI_SUCCESS;
}
