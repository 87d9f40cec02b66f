// Rule 10: every kind of group, communicator and datatype comes back from a fault as it was. At each entry a rank
// notes all that it can find out about each object, and the driver compares the notes. On four ranks.
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "scenario.h"

enum { MOST = 32 };
static MPI_Comm comms[MOST];
static MPI_Group groups[MOST];
static MPI_Datatype types[MOST];
static MPIX_Handles made = {.comms = comms, .grps = groups, .types = types};

static void list(MPIX_Handles* handles) { *handles = made; }

static void take(MPIX_Handles handles) {
  made.comm_size = handles.comm_size, made.group_size = handles.group_size, made.datatype_size = handles.datatype_size;
  for (int i = 0; i < made.comm_size; i++) comms[i] = handles.comms[i];
  for (int i = 0; i < made.group_size; i++) groups[i] = handles.grps[i];
  for (int i = 0; i < made.datatype_size; i++) types[i] = handles.types[i];
  free_arrays(handles);
}

static MPI_Comm* new_comm(void) { return &comms[made.comm_size++]; }
static MPI_Group* new_group(void) { return &groups[made.group_size++]; }
static MPI_Datatype* new_type(void) { return &types[made.datatype_size++]; }

static void make_groups(void) {
  int ranges[1][3] = {{3, 0, -2}};
  OK(MPI_Comm_group(MPI_COMM_WORLD, new_group()));
  OK(MPI_Group_incl(groups[0], 3, (int[]){2, 0, 3}, new_group()));
  OK(MPI_Group_excl(groups[0], 1, (int[]){2}, new_group()));
  OK(MPI_Group_range_incl(groups[0], 1, ranges, new_group()));
  OK(MPI_Group_range_excl(groups[0], 1, ranges, new_group()));
  OK(MPI_Group_union(groups[3], groups[1], new_group()));
  OK(MPI_Group_intersection(groups[1], groups[2], new_group()));
  OK(MPI_Group_difference(groups[1], groups[0], new_group()));
}

static int handled;
static void count_error(MPI_Comm* comm, int* code, ...) { handled += *comm != MPI_COMM_NULL && *code == MPI_ERR_OTHER; }

static void make_decorated_comms(void) {
  MPI_Errhandler handler;
  MPI_Comm* comm = new_comm();
  OK(MPI_Comm_dup(MPI_COMM_WORLD, comm));
  OK(MPI_Comm_set_name(*comm, "\"quoted\" \\ \t \xc3\xa9 and not UTF-8: \xff"));
  OK(MPI_Comm_create_errhandler(count_error, &handler));
  OK(MPI_Comm_set_errhandler(*comm, handler));
  OK(MPI_Errhandler_free(&handler));

  MPI_Info hints;
  comm = new_comm();
  OK(MPI_Comm_dup(MPI_COMM_WORLD, comm));
  OK(MPI_Comm_set_errhandler(*comm, MPI_ERRORS_ARE_FATAL));
  OK(MPI_Info_create(&hints));
  OK(MPI_Info_set(hints, "mpi_assert_no_any_tag", "true"));
  OK(MPI_Comm_set_info(*comm, hints));
  OK(MPI_Info_free(&hints));
}

static void make_comms(void) {
  MPI_Comm half, cube;
  make_decorated_comms();
  OK(MPI_Comm_dup(MPI_COMM_SELF, new_comm()));
  OK(MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? MPI_UNDEFINED : 1, -rank, new_comm()));
  OK(MPI_Comm_create(MPI_COMM_WORLD, groups[1], new_comm()));
  OK(MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){2, 2}, (int[]){1, 0}, 0, new_comm()));
  OK(MPI_Graph_create(MPI_COMM_WORLD, 4, (int[]){2, 3, 4, 6}, (int[]){1, 3, 0, 3, 0, 2}, 0, new_comm()));

  OK(MPI_Cart_create(MPI_COMM_WORLD, 3, (int[]){2, 1, 2}, (int[]){0, 1, 1}, 0, &cube));
  OK(MPI_Cart_sub(cube, (int[]){0, 1, 1}, new_comm()));
  OK(MPI_Comm_free(&cube));

  MPI_Comm* bridge = new_comm();
  OK(MPI_Comm_split(MPI_COMM_WORLD, rank == 1, rank, &half));
  OK(MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank == 1 ? 0 : 1, 5, bridge));
  OK(MPI_Intercomm_merge(*bridge, rank != 1, new_comm()));
  OK(MPI_Comm_free(&half));
  OK(MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &rank, (int[]){1}, (int[]){(rank + 1) % size}, &rank, MPI_INFO_NULL, 0,
                           new_comm()));
}

// Every constructor, over a type that is itself derived and that the program frees.
static void make_types(void) {
  const int lengths[] = {2, 0, 1}, places[] = {4, 9, 1};
  const MPI_Aint offsets[] = {120, 64, 8};
  MPI_Datatype leaf, inner;
  OK(MPI_Type_vector(2, 1, 3, MPI_SHORT, &leaf));
  OK(MPI_Type_create_resized(leaf, -2, 12, &inner));
  OK(MPI_Type_free(&leaf));
  OK(MPI_Type_contiguous(3, inner, new_type()));
  OK(MPI_Type_contiguous(0, inner, new_type()));
  OK(MPI_Type_vector(3, 2, -4, inner, new_type()));
  OK(MPI_Type_create_hvector(2, 2, 50, inner, new_type()));
  OK(MPI_Type_indexed(3, lengths, places, inner, new_type()));
  OK(MPI_Type_create_hindexed(3, lengths, offsets, inner, new_type()));
  OK(MPI_Type_create_indexed_block(3, 2, places, inner, new_type()));
  OK(MPI_Type_create_hindexed_block(3, 1, offsets, inner, new_type()));
  OK(MPI_Type_create_struct(3, lengths, offsets, (MPI_Datatype[]){types[0], MPI_CHAR, MPI_DOUBLE_INT}, new_type()));
  OK(MPI_Type_create_subarray(2, (int[]){4, 5}, (int[]){2, 3}, (int[]){1, 2}, MPI_ORDER_FORTRAN, inner, new_type()));
  OK(MPI_Type_create_darray(size, rank, 2, (int[]){6, 5}, (int[]){MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK},
                            (int[]){2, MPI_DISTRIBUTE_DFLT_DARG}, (int[]){2, 2}, MPI_ORDER_C, inner, new_type()));
  OK(MPI_Type_dup(types[8], new_type()));
  OK(MPI_Type_free(&inner));
  OK(MPI_Type_create_f90_integer(4, new_type()));
  OK(MPI_Type_set_name(types[4], "halo"));
  for (int i = 0; i < made.datatype_size; i++) OK(MPI_Type_commit(&types[i]));
}

static char description[1900];

__attribute__((format(printf, 1, 2))) static void say(const char* format, ...) {
  const size_t used = strlen(description);
  va_list values;
  va_start(values, format);
  vsnprintf(description + used, sizeof description - used, format, values);
  va_end(values);
}

static void say_all(const char* label, int count, const int* values) {
  say(" %s=", label);
  for (int i = 0; i < count; i++) say("%d,", values[i]);
}

static void describe_group(MPI_Group group) {
  int count, mine, members[4];
  MPI_Group world;
  OK(MPI_Comm_group(MPI_COMM_WORLD, &world));
  OK(MPI_Group_size(group, &count));
  OK(MPI_Group_rank(group, &mine));
  OK(MPI_Group_translate_ranks(group, count, (int[]){0, 1, 2, 3}, world, members));
  OK(MPI_Group_free(&world));
  say(" rank=%d", mine);
  say_all("members", count, members);
}

static void describe_topology(MPI_Comm comm) {
  int kind, count, edges, first[8], second[8], third[8];
  OK(MPI_Topo_test(comm, &kind));
  if (kind == MPI_CART) {
    OK(MPI_Cartdim_get(comm, &count));
    OK(MPI_Cart_get(comm, count, first, second, third));
    say_all("dims", count, first), say_all("periods", count, second), say_all("coords", count, third);
  } else if (kind == MPI_GRAPH) {
    OK(MPI_Graphdims_get(comm, &count, &edges));
    OK(MPI_Graph_get(comm, count, edges, first, second));
    say_all("index", count, first), say_all("edges", edges, second);
  } else if (kind == MPI_DIST_GRAPH) {
    OK(MPI_Dist_graph_neighbors(comm, 1, &first[0], &first[1], 1, &first[2], &first[3]));
    say_all("ends", 4, first);
  }
}

static void describe_decoration(MPI_Comm comm) {
  char text[MPI_MAX_OBJECT_NAME];
  int length, found;
  OK(MPI_Comm_get_name(comm, text, &length));
  say(" name=%s", text);

  MPI_Info hints;
  OK(MPI_Comm_get_info(comm, &hints));
  OK(MPI_Info_get(hints, "mpi_assert_no_any_tag", sizeof text - 1, text, &found));
  OK(MPI_Info_free(&hints));
  say(" no_any_tag=%s", found ? text : "unset");

  MPI_Errhandler handler;
  OK(MPI_Comm_get_errhandler(comm, &handler));
  handled = 0;
  if (handler != MPI_ERRORS_ARE_FATAL) OK(MPI_Comm_call_errhandler(comm, MPI_ERR_OTHER));
  say(" handler=%s", handler == MPI_ERRORS_ARE_FATAL ? "fatal" : handled ? "user" : "return");
  OK(MPI_Errhandler_free(&handler));
}

static int sum_over_remote_group(MPI_Comm comm, int mine) {
  int count, theirs, sum = 0;
  OK(MPI_Comm_remote_size(comm, &count));
  for (int peer = 0; peer < count; peer++) {
    OK(MPI_Sendrecv(&mine, 1, MPI_INT, peer, 0, &theirs, 1, MPI_INT, peer, 0, comm, MPI_STATUS_IGNORE));
    sum += theirs;
  }
  return sum;
}

static void describe_comm(MPI_Comm comm) {
  int is_inter, sum, mine = 1 << rank;
  MPI_Group group;
  if (comm == MPI_COMM_NULL) return;
  OK(MPI_Comm_group(comm, &group));
  describe_group(group);
  OK(MPI_Group_free(&group));
  OK(MPI_Comm_test_inter(comm, &is_inter));
  if (is_inter) {
    OK(MPI_Comm_remote_group(comm, &group));
    say(" remote");
    describe_group(group);
    OK(MPI_Group_free(&group));
  }
  describe_topology(comm);
  describe_decoration(comm);
  if (is_inter) {
    sum = sum_over_remote_group(comm, mine);
  } else {
    OK(MPI_Allreduce(&mine, &sum, 1, MPI_INT, MPI_SUM, comm));
  }
  say(" sum=%d", sum);
}

// Returns whether the type is derived.
static bool describe_recipe(MPI_Datatype type) {
  int integer_count, address_count, type_count, combiner, integers[16];
  MPI_Aint addresses[4];
  MPI_Datatype parts[4];
  char name[MPI_MAX_OBJECT_NAME];
  OK(MPI_Type_get_name(type, name, &integer_count));
  OK(MPI_Type_get_envelope(type, &integer_count, &address_count, &type_count, &combiner));
  say(" '%s'", name);
  if (combiner == MPI_COMBINER_NAMED) return false;
  OK(MPI_Type_get_contents(type, LENGTH(integers), LENGTH(addresses), LENGTH(parts), integers, addresses, parts));
  say("(%d", combiner);
  say_all("of", integer_count, integers);
  for (int i = 0; i < address_count; i++) say(" @%ld", (long)addresses[i]);
  for (int i = 0; i < type_count; i++) {
    if (describe_recipe(parts[i])) OK(MPI_Type_free(&parts[i]));
  }
  say(")");
  return true;
}

static void describe_type(MPI_Datatype type) {
  unsigned char source[4096], packed[1024];
  MPI_Aint lower, extent;
  int bytes = 0;
  for (int i = 0; i < LENGTH(source); i++) source[i] = i % 251;
  OK(MPI_Type_get_extent(type, &lower, &extent));
  OK(MPI_Pack(source + 1024, 2, type, packed, sizeof packed, &bytes, MPI_COMM_WORLD));
  say(" lower=%ld extent=%ld packs=%d:%" PRIx64, (long)lower, (long)extent, bytes, digest(0, packed, bytes));
  describe_recipe(type);
}

static void note_description(const char* kind, int index) {
  note("%s %d%s", kind, index, description);
  description[0] = '\0';
}

// Two communicators of the same processes must not have come back as one.
static void expect_separate_contexts(void) {
  const int right = (rank + 1) % size, left = (rank + size - 1) % size;
  const MPI_Comm twins[] = {comms[0], comms[1], MPI_COMM_WORLD};
  const int numbers[] = {0, 1, 2};
  MPI_Request requests[3];
  for (int i = 0; i < 3; i++) OK(MPI_Isend(&numbers[i], 1, MPI_INT, right, 0, twins[i], &requests[i]));
  for (int i = 2, number; i >= 0; i--) {
    OK(MPI_Recv(&number, 1, MPI_INT, left, 0, twins[i], MPI_STATUS_IGNORE));
    CHECK_EQUAL(number, i);
  }
  OK(MPI_Waitall(3, requests, MPI_STATUSES_IGNORE));
}

// Each rank dies in turn. Every other entry serializes the restored objects again, so copies of copies are tried too.
SCENARIO(every_object, .list = list, .take = take) {
  if (epoch == 0) {
    make_groups();
    make_comms();
    make_types();
  }
  OK(MPIX_Deserialize_handles());
  for (int i = 0; i < made.group_size; i++) describe_group(groups[i]), note_description("group", i);
  for (int i = 0; i < made.comm_size; i++) describe_comm(comms[i]), note_description("comm", i);
  for (int i = 0; i < made.datatype_size; i++) describe_type(types[i]), note_description("type", i);
  expect_separate_contexts();
  if (restarts % 2 == 0) OK(MPIX_Serialize_handles());
  OK(advance_to(epoch + 1));
  if (restarts < size) fault(restarts);
  return MPI_SUCCESS;
}
