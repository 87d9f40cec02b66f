// One rank's block of the plate: its arithmetic and its file. Nothing here knows of MPI.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  int cells;                    // along each edge of the whole plate
  int first_row, first_column;  // where the block lies in it
  int rows, columns;            // without the halo, which is one cell wide
  double *now, *next;
} Field;

// The block at `coordinates` of a `blocks[0]` by `blocks[1]` division, at time zero. False if memory ran out.
bool field_create(Field* field, int cells, const int blocks[2], const int coordinates[2]);
void field_destroy(Field* field);

// Rows and columns count from 0; -1, `rows` and `columns` are the halo.
static inline double* field_at(const Field* field, int row, int column) {
  return field->now + (size_t)(row + 1) * (field->columns + 2) + column + 1;
}

// One time step. The halo must be current.
void field_advance(Field* field);

// The blocks' checksums add up to a value that depends on every bit of the plate, but not on its division.
uint64_t field_checksum(const Field* field);

// These return false and set errno on failure.
bool field_save(const Field* field, const char* path);
bool field_load(Field* field, const char* path);
