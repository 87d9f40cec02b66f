// Rules 9 to 13: handles.
#include <string.h>

#include "scenario.h"

static MPI_Comm comms[4];
static MPI_Group groups[4];
static MPI_Datatype types[4];
static MPIX_Handles listed = {.comms = comms, .grps = groups, .types = types};
static MPIX_Handles taken;  // only its sizes stay valid
static int takes;

static void list(MPIX_Handles* handles) {
  CHECK(!handles->comms && !handles->grps && !handles->types);
  CHECK(handles->comm_size == 0 && handles->group_size == 0 && handles->datatype_size == 0);
  *handles = listed;
}

static void take(MPIX_Handles handles) {
  for (int i = 0; i < handles.comm_size; i++) comms[i] = handles.comms[i];
  for (int i = 0; i < handles.group_size; i++) groups[i] = handles.grps[i];
  for (int i = 0; i < handles.datatype_size; i++) types[i] = handles.types[i];
  taken = handles;
  takes++;
  free_arrays(handles);
}

static void list_first(int comm_count, int group_count, int type_count) {
  listed.comm_size = comm_count, listed.group_size = group_count, listed.datatype_size = type_count;
}

static MPI_Datatype bytes_type(int bytes) {
  MPI_Datatype type;
  OK(MPI_Type_contiguous(bytes, MPI_BYTE, &type));
  OK(MPI_Type_commit(&type));
  return type;
}

static MPI_Group group_of(int member) {
  MPI_Group world, group;
  OK(MPI_Comm_group(MPI_COMM_WORLD, &world));
  OK(MPI_Group_incl(world, 1, &member, &group));
  OK(MPI_Group_free(&world));
  return group;
}

static MPI_Comm copy_of(MPI_Comm comm) {
  MPI_Comm copy;
  OK(MPI_Comm_dup(comm, &copy));
  return copy;
}

// Each gives the object's size, or minus the error class.
static int type_size(MPI_Datatype type) {
  int value;
  const int code = MPI_Type_size(type, &value);
  return code == MPI_SUCCESS ? value : -code;
}

static int group_size(MPI_Group group) {
  int value;
  const int code = MPI_Group_size(group, &value);
  return code == MPI_SUCCESS ? value : -code;
}

static int comm_size(MPI_Comm comm) {
  int value = 1;
  const int code = MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm);
  return code == MPI_SUCCESS ? value : -code;
}

// Takes a checkpoint of the current list, and lets the last rank die.
static int save_and_fault(void) {
  OK(MPIX_Serialize_handles());
  OK(advance_to(epoch + 1));
  fault(size - 1);
  return MPI_Barrier(MPI_COMM_WORLD);
}

static char calls[16];
static MPI_Datatype last_type;
static void called(const char* letter) { strncat(calls, letter, sizeof calls - strlen(calls) - 1); }
static void list_a(MPIX_Handles* handles) { called("a"), list(handles); }
static void list_b(MPIX_Handles* handles) { called("b"), CHECK(!handles->types); }
static void list_c(MPIX_Handles* handles) { called("c"), handles->types = &last_type, handles->datatype_size = 1; }
static void take_a(MPIX_Handles handles) { called("A"), take(handles); }

static void take_b(MPIX_Handles handles) {
  called("B");
  CHECK(handles.comm_size == 0 && handles.group_size == 0 && handles.datatype_size == 0);
  free_arrays(handles);
}

static void take_c(MPIX_Handles handles) {
  called("C");
  CHECK_EQUAL(handles.datatype_size, 1);
  last_type = handles.types[0];
  free_arrays(handles);
}

static void register_three_pairs(void) {
  const MPIX_Serialize_handler listers[] = {list_a, list_b, list_a, list_c, list_b};
  const MPIX_Deserialize_handler takers[] = {take_a, take_a, take_b, take_c, take_a};
  for (int i = 0; i < LENGTH(listers); i++) {
    OK(MPIX_Serialize_handler_register(listers[i]));
    OK(MPIX_Deserialize_handler_register(takers[i]));
  }
}

SCENARIO(handler_order, .prologue = register_three_pairs) {
  calls[0] = '\0';
  if (epoch == 0) {
    comms[0] = MPI_COMM_NULL, comms[1] = copy_of(MPI_COMM_WORLD), comms[2] = MPI_COMM_SELF, comms[3] = MPI_COMM_WORLD;
    groups[0] = MPI_GROUP_EMPTY, groups[1] = MPI_GROUP_NULL, groups[2] = group_of(1);
    types[0] = bytes_type(3), types[1] = MPI_DATATYPE_NULL, types[2] = MPI_DOUBLE_INT, types[3] = bytes_type(5);
    last_type = bytes_type(7);
    list_first(4, 3, 4);
    const int code = save_and_fault();
    CHECK(strcmp(calls, "abc") == 0);
    return code;
  }
  memset(comms, 0, sizeof comms), memset(groups, 0, sizeof groups), memset(types, 0, sizeof types);
  OK(MPIX_Deserialize_handles());
  CHECK(strcmp(calls, "ABC") == 0);
  CHECK(taken.comm_size == 4 && taken.group_size == 3 && taken.datatype_size == 4);
  CHECK(comms[0] == MPI_COMM_NULL && comm_size(comms[1]) == size);
  CHECK(comms[2] == MPI_COMM_SELF && comms[3] == MPI_COMM_WORLD);
  CHECK(groups[0] == MPI_GROUP_EMPTY && groups[1] == MPI_GROUP_NULL && group_size(groups[2]) == 1);
  CHECK(types[1] == MPI_DATATYPE_NULL && types[2] == MPI_DOUBLE_INT);
  CHECK(type_size(types[0]) == 3 && type_size(types[3]) == 5 && type_size(last_type) == 7);
  return MPI_SUCCESS;
}

static void expect_saved_type(int bytes) {
  OK(MPIX_Deserialize_handles());
  CHECK_EQUAL(taken.datatype_size, 1);
  CHECK_EQUAL(type_size(types[0]), bytes);
}

SCENARIO(list_is_fixed, .list = list, .take = take) {
  list_first(0, 0, 1);
  if (restarts == 0) {
    types[0] = bytes_type(3);
    OK(MPIX_Serialize_handles());
    OK(MPI_Type_free(&types[0]));
    types[0] = bytes_type(4);
    OK(advance_to(3));
    fault(size - 1);
  } else if (restarts == 1) {
    expect_saved_type(3);
    types[0] = bytes_type(5);
    return save_and_fault();
  } else {
    expect_saved_type(5);
  }
  return MPI_SUCCESS;
}

// The second list is never committed. The checkpoints after the first fault must hold the first list again, in the
// survivors and in the replacement, though none of them serializes or deserializes.
SCENARIO(list_is_reset, .list = list, .take = take) {
  list_first(0, 0, 1);
  if (restarts == 0) {
    types[0] = bytes_type(3);
    OK(MPIX_Serialize_handles());
    OK(advance_to(1));
    types[0] = bytes_type(4);
    OK(MPIX_Serialize_handles());
    fault(2);
  } else if (restarts < 3) {
    OK(advance_to(epoch + 2));
    fault(restarts == 1 ? 2 : 0);
  } else {
    expect_saved_type(3);
  }
  return MPI_SUCCESS;
}

// The ranks deserialize one after another, while the others stay out of MPI.
SCENARIO(deserializing_is_local, .list = list, .take = take) {
  static const char* const turns[] = {"turn 0", "turn 1", "turn 2", "turn 3"};
  list_first(2, 0, 0);
  if (epoch == 0) {
    comms[0] = copy_of(MPI_COMM_WORLD);
    OK(MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &comms[1]));
    return save_and_fault();
  }
  MPI_Request request;
  int early = 42;
  if (rank > 0) await(turns[rank]);
  OK(MPIX_Deserialize_handles());
  if (rank == 0) OK(MPI_Isend(&early, 1, MPI_INT, 2, 0, comms[0], &request));  // rank 2 has no such communicator yet
  post(turns[rank + 1]);
  await(turns[size]);
  if (rank == 0) OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
  if (rank == 2) {
    early = 0;
    OK(MPI_Recv(&early, 1, MPI_INT, 0, 0, comms[0], MPI_STATUS_IGNORE));
    CHECK_EQUAL(early, 42);
  }
  CHECK_EQUAL(comm_size(comms[1]), rank == 1 ? 1 : 2);
  return MPI_SUCCESS;
}

SCENARIO(nothing_at_epoch_0, .list = list, .take = take) {
  list_first(0, 0, 1);
  OK(MPIX_Deserialize_handles());
  types[0] = bytes_type(3);
  OK(MPIX_Serialize_handles());
  OK(MPIX_Deserialize_handles());
  CHECK_EQUAL(takes, 0);
  if (restarts == 0) fault(size - 1);
  return MPI_SUCCESS;
}

SCENARIO(deallocation) {
  TRY(advance_to(2));
  if (restarts > 0) return MPI_SUCCESS;
  const MPI_Comm comm = copy_of(MPI_COMM_WORLD);
  const MPI_Group group = group_of(0);
  const MPI_Datatype type = bytes_type(3), bystander = bytes_type(9);
  MPI_Comm freed_comm = comms[2] = copy_of(MPI_COMM_WORLD);
  MPI_Group freed_group = groups[2] = group_of(1);
  MPI_Datatype freed_type = types[2] = bytes_type(4);
  OK(MPI_Comm_free(&freed_comm));
  OK(MPI_Group_free(&freed_group));
  OK(MPI_Type_free(&freed_type));
  fault(size - 1);
  RELOADS(MPI_Barrier(comm));

  list_first(4, 4, 4);
  for (int garbage = 0; garbage < 256; garbage++) {
    comms[0] = MPI_COMM_NULL, groups[0] = MPI_GROUP_NULL, types[0] = MPI_DATATYPE_NULL;
    memset(&comms[1], garbage, sizeof *comms), memset(&groups[1], garbage, sizeof *groups);
    memset(&types[1], garbage, sizeof *types);
    comms[3] = comm, groups[3] = group, types[3] = type;
    OK(garbage % 2 ? MPIX_Deallocate_stale_resource(list) : MPIX_Deallocate_stale_resources(list));
    int members;
    CHECK_EQUAL(MPI_Comm_size(comm, &members), MPI_ERR_COMM);
    CHECK_EQUAL(group_size(group), -MPI_ERR_GROUP);
    CHECK_EQUAL(type_size(type), -MPI_ERR_TYPE);
  }
  CHECK_EQUAL(type_size(bystander), 9);
  return MPIX_TRY_RELOAD;
}

SCENARIO(values_are_not_reissued) {
  const MPI_Comm first_comm = comms[0] = copy_of(MPI_COMM_SELF);
  const MPI_Group first_group = groups[0] = group_of(0);
  const MPI_Datatype first_type = types[0] = bytes_type(1);
  for (int i = 0; i < 65536; i++) {
    OK(MPI_Comm_free(&comms[0]));
    OK(MPI_Group_free(&groups[0]));
    OK(MPI_Type_free(&types[0]));
    comms[0] = copy_of(MPI_COMM_SELF);
    OK(MPI_Comm_group(comms[0], &groups[0]));
    types[0] = bytes_type(1);
    CHECK(comms[0] != first_comm && groups[0] != first_group && types[0] != first_type);
  }
  return MPI_SUCCESS;
}

static MPI_Comm early_comm;
static MPI_Group early_group;
static MPI_Datatype early_type;

static void make_early_objects(void) {
  early_group = group_of(1);
  early_type = bytes_type(6);
  early_comm = variant_is("communicator") ? copy_of(MPI_COMM_WORLD) : MPI_COMM_WORLD;
}

static void expect_early_objects(void) {
  CHECK(comms[0] == MPI_COMM_SELF && groups[0] == MPI_GROUP_EMPTY && types[0] == MPI_INT);
  CHECK(comms[1] == early_comm && groups[1] == early_group && types[1] == early_type);
  CHECK(comm_size(MPI_COMM_SELF) == 1 && group_size(MPI_GROUP_EMPTY) == 0 && type_size(MPI_INT) == sizeof(int));
  CHECK(comm_size(early_comm) == size && group_size(early_group) == 1 && type_size(early_type) == 6);
}

// A deliberate rollback, which starts nobody, and then a fault. The loop deallocates the list after each.
SCENARIO(prologue_objects, .prologue = make_early_objects, .list = list, .take = take) {
  list_first(2, 2, 2);
  if (epoch == 0) {
    comms[0] = MPI_COMM_SELF, groups[0] = MPI_GROUP_EMPTY, types[0] = MPI_INT;
    comms[1] = early_comm, groups[1] = early_group, types[1] = early_type;
    OK(MPIX_Serialize_handles());
    OK(advance_to(1));
    return rank == 0 ? MPIX_TRY_RELOAD : MPI_Barrier(MPI_COMM_WORLD);
  }
  memset(comms, 0, sizeof comms), memset(groups, 0, sizeof groups), memset(types, 0, sizeof types);
  OK(MPIX_Deserialize_handles());
  expect_early_objects();
  return restarts == 0 ? save_and_fault() : MPI_SUCCESS;
}

SCENARIO(stale_communicator) {
  static MPI_Comm old;
  if (restarts == 0) {
    old = copy_of(MPI_COMM_WORLD);
    return save_and_fault();
  }
  if (life > 1) return MPI_SUCCESS;
  int value = 0;
  MPI_Comm copy;
  MPI_Request request;
  CHECK_EQUAL(MPI_Send(&value, 1, MPI_INT, size - 1, 0, old), MPI_ERR_COMM);
  CHECK_EQUAL(MPI_Recv(&value, 1, MPI_INT, size - 1, 0, old, MPI_STATUS_IGNORE), MPI_ERR_COMM);
  CHECK_EQUAL(MPI_Irecv(&value, 1, MPI_INT, size - 1, 0, old, &request), MPI_ERR_COMM);
  CHECK_EQUAL(MPI_Probe(size - 1, 0, old, MPI_STATUS_IGNORE), MPI_ERR_COMM);
  CHECK_EQUAL(MPI_Comm_dup(old, &copy), MPI_ERR_COMM);
  CHECK_EQUAL(MPI_Barrier(old), MPI_ERR_COMM);
  note("stale %s", error_text(MPI_ERR_COMM));
  OK(MPI_Comm_free(&old));
  CHECK(old == MPI_COMM_NULL);
  return MPI_SUCCESS;
}

SCENARIO(handles_after_rollback, .list = list, .take = take) {
  list_first(1, 0, 1);
  if (epoch > 0) {
    expect_saved_type(3);
    CHECK_EQUAL(comm_size(comms[0]), size);
    return MPI_SUCCESS;
  }
  comms[0] = copy_of(MPI_COMM_WORLD);
  types[0] = bytes_type(3);
  OK(MPIX_Serialize_handles());
  OK(advance_to(1));
  return MPIX_TRY_RELOAD;
}

static int key;
static void make_key(void) { OK(MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL)); }

SCENARIO(attributes_are_lost, .prologue = make_key, .list = list, .take = take) {
  int found, *value;
  list_first(1, 0, 0);
  if (epoch == 0) {
    comms[0] = copy_of(MPI_COMM_WORLD);
    OK(MPI_Comm_set_attr(comms[0], key, &key));
  }
  OK(MPIX_Deserialize_handles());
  OK(MPI_Comm_get_attr(comms[0], key, &value, &found));
  CHECK_EQUAL(found, epoch == 0);
  return epoch == 0 ? save_and_fault() : MPI_SUCCESS;
}
