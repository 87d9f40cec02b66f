// The heat example's command line.
#pragma once

#include <stdbool.h>

typedef struct {
  int cells;           // along each edge of the square plate
  int steps;           // in all
  int interval;        // steps between checkpoints
  const char* folder;  // holds the checkpoint files
} Options;

// Returns -1 if the program should run, else its exit status. Only a `vocal` caller prints why.
int parse_options(int argc, char** argv, bool vocal, Options* options);
