// A Kokkos tool that prints the label of each allocation. Loading it displaces the bridge's callbacks.
#include <stdint.h>
#include <stdio.h>

struct Space {
  char name[64];
};

void kokkosp_allocate_data(struct Space space, const char* label, const void* memory, uint64_t bytes) {
  (void)space, (void)memory, (void)bytes;
  printf("0 allocated %s\n", label);
}
