// Heat spreading over a plate, as a Stages program in the published form. Kill any of its ranks at any time: the
// checksum stays the same. Encore saves the communicator and the datatype; the program saves its field itself.
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "field.h"
#include "options.h"

static Options options;
static int rank, blocks[2];

// The handles that must outlive a fault, and the two handlers through which Encore takes and returns them.
static MPI_Comm grid = MPI_COMM_NULL;
static MPI_Datatype column_type = MPI_DATATYPE_NULL;

static void list_handles(MPIX_Handles* handles) {
  handles->comms = &grid;
  handles->comm_size = 1;
  handles->types = &column_type;
  handles->datatype_size = 1;
}

static void take_handles(MPIX_Handles handles) {
  grid = handles.comms[0];
  column_type = handles.types[0];
  free(handles.comms);
  free(handles.grps);
  free(handles.types);
}

static void give_up(const char* action, const char* object) {
  fprintf(stderr, "heat: rank %d cannot %s %s: %s\n", rank, action, object, strerror(errno));
  MPI_Abort(MPI_COMM_WORLD, 1);
}

// Epochs alternate between two files, so that a death while one is written leaves the committed one whole.
static const char* checkpoint_path(int epoch) {
  static char path[PATH_MAX + 32];
  snprintf(path, sizeof path, "%s/heat.%d.%d", options.folder, rank, epoch % 2);
  return path;
}

static int checkpoint(const Field* field, int epoch) {
  if (!field_save(field, checkpoint_path(epoch))) give_up("write", checkpoint_path(epoch));
  return MPIX_Checkpoint_write();
}

// Sends the block's first line of cells backwards and its last one forwards, along one axis of the grid.
static int exchange_halo(const Field* field, int axis) {
  const int lines = axis == 0 ? field->rows : field->columns;
  const int count = axis == 0 ? field->columns : 1;
  MPI_Datatype type = axis == 0 ? MPI_DOUBLE : column_type;
  const ptrdiff_t pitch = axis == 0 ? field->columns + 2 : 1;
  double* const first = field_at(field, 0, 0);
  int before, after;
  MPI_Cart_shift(grid, axis, 1, &before, &after);
  const int code = MPI_Sendrecv(first, count, type, before, 0, first + lines * pitch, count, type, after, 0, grid,
                                MPI_STATUS_IGNORE);
  if (code != MPI_SUCCESS) return code;
  return MPI_Sendrecv(first + (lines - 1) * pitch, count, type, after, 1, first - pitch, count, type, before, 1, grid,
                      MPI_STATUS_IGNORE);
}

static int solve(Field* field, int epoch) {
  for (int step = epoch * options.interval + 1; step <= options.steps; step++) {
    int code = exchange_halo(field, 0);
    if (code == MPI_SUCCESS) code = exchange_halo(field, 1);
    if (code != MPI_SUCCESS) return code;
    field_advance(field);
    if (step % options.interval == 0) code = checkpoint(field, step / options.interval);
    if (code != MPI_SUCCESS) return code;
  }
  const uint64_t mine = field_checksum(field);
  uint64_t checksum;
  const int code = MPI_Allreduce(&mine, &checksum, 1, MPI_UINT64_T, MPI_SUM, grid);
  if (code == MPI_SUCCESS && rank == 0) printf("heat: checksum %016" PRIx64 "\n", checksum);
  return code;
}

static int main_loop(int epoch, int* done) {
  if (epoch > 0) {
    MPIX_Deserialize_handles();
    if (rank == 0) fprintf(stderr, "heat: resuming after step %d\n", epoch * options.interval);
  } else {
    const int periodic[2] = {0, 0};
    const int code = MPI_Cart_create(MPI_COMM_WORLD, 2, blocks, periodic, 0, &grid);
    if (code != MPI_SUCCESS) return code;
    if (rank == 0) {
      printf("heat: %d x %d cells on %d x %d ranks, %d steps, a checkpoint every %d\n", options.cells, options.cells,
             blocks[0], blocks[1], options.steps, options.interval);
    }
  }

  Field field;
  int coordinates[2];
  MPI_Cart_coords(grid, rank, 2, coordinates);
  if (!field_create(&field, options.cells, blocks, coordinates)) give_up("allocate", "its block");
  if (epoch > 0) {
    if (!field_load(&field, checkpoint_path(epoch))) give_up("read", checkpoint_path(epoch));
  } else {
    MPI_Type_vector(field.rows, 1, field.columns + 2, MPI_DOUBLE, &column_type);
    MPI_Type_commit(&column_type);
    MPIX_Serialize_handles();  // the list holds for every later checkpoint
  }

  const int code = solve(&field, epoch);
  field_destroy(&field);  // safe after a fault too: Encore has let go of every buffer
  *done = code == MPI_SUCCESS;
  return code;
}

// Returns -1 if the program should run, else its exit status. It sends no message: a replacement does this alone.
static int prologue(int argc, char** argv) {
  int size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int status = parse_options(argc, argv, rank == 0, &options);
  if (status >= 0) return status;
  MPI_Dims_create(size, 2, blocks);
  if (blocks[0] > options.cells) {
    if (rank == 0) fprintf(stderr, "heat: %d x %d ranks need --cells %d or more\n", blocks[0], blocks[1], blocks[0]);
    return 2;
  }
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPIX_Serialize_handler_register(list_handles);
  MPIX_Deserialize_handler_register(take_handles);
  return -1;
}

static void abort_on_error(int code) {
  char text[MPI_MAX_ERROR_STRING];
  int length;
  MPI_Error_string(code, text, &length);
  fprintf(stderr, "heat: %s\n", text);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = prologue(argc, argv);
  if (status >= 0) {
    MPI_Finalize();
    return rank == 0 ? status : 0;  // another rank's failure could end the job before rank 0 has said why
  }

  int code = MPI_SUCCESS, done = 0, epoch;
  while (!done) {
    if (code == MPIX_TRY_RELOAD) {
      MPIX_Deallocate_stale_resources(list_handles);
      MPIX_Checkpoint_read();
    } else if (code != MPI_SUCCESS) {
      abort_on_error(code);
    }
    MPIX_Get_fault_epoch(&epoch);
    code = main_loop(epoch, &done);
  }
  MPI_Type_free(&column_type);
  MPI_Comm_free(&grid);
  MPI_Finalize();
  return 0;
}
