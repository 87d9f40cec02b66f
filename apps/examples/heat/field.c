#include "field.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static size_t stored_cells(const Field* field) { return (size_t)(field->rows + 2) * (field->columns + 2); }

static int block_start(int cells, int blocks, int index) { return (int)((int64_t)cells * index / blocks); }

// A warm slope with a hot disc off its centre, so that no two blocks look alike. The edge is held at zero.
static double initial_temperature(int cells, int row, int column) {
  const double y = (row + 0.5) / cells, x = (column + 0.5) / cells;
  const bool in_disc = (x - 0.4) * (x - 0.4) + (y - 0.55) * (y - 0.55) < 0.04;
  return in_disc ? 100 : 10 * x + 20 * y;
}

bool field_create(Field* field, int cells, const int blocks[2], const int coordinates[2]) {
  field->cells = cells;
  field->first_row = block_start(cells, blocks[0], coordinates[0]);
  field->first_column = block_start(cells, blocks[1], coordinates[1]);
  field->rows = block_start(cells, blocks[0], coordinates[0] + 1) - field->first_row;
  field->columns = block_start(cells, blocks[1], coordinates[1] + 1) - field->first_column;
  field->now = calloc(stored_cells(field), sizeof(double));
  field->next = calloc(stored_cells(field), sizeof(double));
  if (!field->now || !field->next) return false;
  for (int row = 0; row < field->rows; row++) {
    for (int column = 0; column < field->columns; column++) {
      *field_at(field, row, column) = initial_temperature(cells, field->first_row + row, field->first_column + column);
    }
  }
  return true;
}

void field_destroy(Field* field) {
  free(field->now);
  free(field->next);
}

void field_advance(Field* field) {
  const ptrdiff_t stride = field->columns + 2;
  for (int row = 0; row < field->rows; row++) {
    const double* from = field_at(field, row, 0);
    double* to = field->next + (from - field->now);
    for (ptrdiff_t i = 0; i < field->columns; i++) {
      to[i] = 0.2 * (from[i] + from[i - 1] + from[i + 1] + from[i - stride] + from[i + stride]);
    }
  }
  double* const old = field->now;
  field->now = field->next;
  field->next = old;
}

static uint64_t scramble(uint64_t bits) {
  for (int round = 0; round < 3; round++) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15U;
  return bits;
}

uint64_t field_checksum(const Field* field) {
  uint64_t sum = 0;
  for (int row = 0; row < field->rows; row++) {
    for (int column = 0; column < field->columns; column++) {
      uint64_t bits;
      memcpy(&bits, field_at(field, row, column), sizeof bits);
      const uint64_t place = (uint64_t)(field->first_row + row) * field->cells + field->first_column + column;
      sum += scramble(bits ^ scramble(place + 1));
    }
  }
  return sum;
}

bool field_save(const Field* field, const char* path) {
  // Overwriting in place is much faster than truncating, which makes some file systems write the data out.
  const int descriptor = open(path, O_WRONLY | O_CREAT, 0666);
  if (descriptor < 0) return false;
  FILE* file = fdopen(descriptor, "wb");
  if (!file) {
    close(descriptor);
    return false;
  }
  const bool whole = fwrite(field->now, sizeof(double), stored_cells(field), file) == stored_cells(field);
  return fclose(file) == 0 && whole;
}

bool field_load(Field* field, const char* path) {
  FILE* file = fopen(path, "rb");
  if (!file) return false;
  errno = ENODATA;  // stands if the file is merely too short
  const bool whole = fread(field->now, sizeof(double), stored_cells(field), file) == stored_cells(field);
  return fclose(file) == 0 && whole;
}
