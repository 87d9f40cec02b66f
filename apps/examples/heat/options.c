#include "options.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_CELLS = 32768, MAX_STEPS = 1000000000 };

static const char usage[] =
    "usage: heat [--cells N] [--steps N] [--interval N] FOLDER\n"
    "Lets heat spread over a square plate, and prints a checksum of the result.\n"
    "  --cells N     cells along each edge, at most 32768 (default 512)\n"
    "  --steps N     time steps (default 4000)\n"
    "  --interval N  steps between checkpoints (default 100)\n"
    "  FOLDER        where each rank keeps its two checkpoint files; made if missing\n";

__attribute__((format(printf, 2, 3))) static int refuse(bool vocal, const char* format, ...) {
  if (vocal) {
    va_list values;
    va_start(values, format);
    fputs("heat: ", stderr);
    vfprintf(stderr, format, values);
    fputs("\n", stderr);
    va_end(values);
  }
  return 2;
}

static bool parse_count(const char* text, int limit, int* count) {
  char* end;
  const long value = strtol(text, &end, 10);
  if (*end != '\0' || value < 1 || value > limit) return false;
  *count = (int)value;
  return true;
}

static bool prepare_folder(const char* folder) {
  struct stat status;
  if ((mkdir(folder, 0777) != 0 && errno != EEXIST) || stat(folder, &status) != 0) return false;
  errno = ENOTDIR;
  return S_ISDIR(status.st_mode) && access(folder, W_OK | X_OK) == 0;
}

int parse_options(int argc, char** argv, bool vocal, Options* options) {
  static const struct option known[] = {{"cells", required_argument, NULL, 0},
                                        {"steps", required_argument, NULL, 0},
                                        {"interval", required_argument, NULL, 0},
                                        {"help", no_argument, NULL, 'h'},
                                        {NULL, 0, NULL, 0}};
  *options = (Options){.cells = 512, .steps = 4000, .interval = 100};
  int* const counts[] = {&options->cells, &options->steps, &options->interval};
  const int limits[] = {MAX_CELLS, MAX_STEPS, MAX_STEPS};

  for (int found, which; (found = getopt_long(argc, argv, ":h", known, &which)) != -1;) {
    if (found == 'h') {
      if (vocal) fputs(usage, stdout);
      return 0;
    }
    if (found == ':') return refuse(vocal, "%s needs a number", argv[optind - 1]);
    if (found == '?' && optopt != 0) return refuse(vocal, "unknown option -%c; try --help", optopt);
    if (found == '?') return refuse(vocal, "unknown option %s; try --help", argv[optind - 1]);
    if (!parse_count(optarg, limits[which], counts[which])) {
      return refuse(vocal, "--%s takes a number from 1 to %d, not '%s'", known[which].name, limits[which], optarg);
    }
  }
  if (argc - optind != 1) return refuse(vocal, "name one folder for the checkpoints; try --help");
  options->folder = argv[optind];
  if (!prepare_folder(options->folder)) {
    return refuse(vocal, "cannot keep checkpoints in '%s': %s", options->folder, strerror(errno));
  }
  return -1;
}
