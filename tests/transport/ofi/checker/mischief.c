// Packets that a rank must not believe, sent ahead of a genuine one as CHECKER_MISCHIEF says:
//   forge   the same packet with another payload and a seal that is not the job's
//   replay  every earlier packet to that address that had the same sequence number, so those of older generations
// Each has the very number that the receiver expects next.
#include <stdlib.h>
#include <string.h>

#include "checker.h"

// See Head in transport/ofi/parcels.hpp.
enum { SEAL_AT = 0, GENERATION_AT = 16, SEQUENCE_AT = 20, HEAD_BYTES = 64, MOST_COPIES = 2000 };

typedef struct Copy {
  struct Copy* next;
  fi_addr_t to;
  size_t bytes;
  char packet[];
} Copy;

static Copy* keep(Endpoint* endpoint, const void* packet, size_t bytes, fi_addr_t to) {
  Copy* copy = malloc(sizeof *copy + bytes);
  *copy = (Copy){endpoint->copies, to, bytes};
  memcpy(copy->packet, packet, bytes);
  return endpoint->copies = copy;
}

static void send_copy(Endpoint* endpoint, const Copy* copy) {
  if (fi_send(endpoint->inner, copy->packet, copy->bytes, NULL, copy->to, NULL) == 0) tally.copies++;
}

static bool agree_at(const Copy* copy, const char* packet, size_t at) {
  return memcmp(copy->packet + at, packet + at, sizeof(uint32_t)) == 0;
}

void make_mischief(Endpoint* endpoint, const void* packet, size_t bytes, fi_addr_t to) {
  const char* kind = getenv("CHECKER_MISCHIEF");
  if (!kind || tally.copies >= MOST_COPIES) return;
  if (strcmp(kind, "forge") == 0) {
    Copy* forged = keep(endpoint, packet, bytes, to);
    forged->packet[SEAL_AT + tally.copies % 8] ^= 1;
    for (size_t i = HEAD_BYTES; i < bytes; i++) forged->packet[i] ^= 1;
    return send_copy(endpoint, forged);
  }
  for (const Copy* old = endpoint->copies; old; old = old->next) {
    if (old->to == to && agree_at(old, packet, SEQUENCE_AT) && !agree_at(old, packet, GENERATION_AT)) {
      send_copy(endpoint, old);
    }
  }
  keep(endpoint, packet, bytes, to);
}

void forget_copies(Endpoint* endpoint) {
  while (endpoint->copies) {
    Copy* copy = endpoint->copies;
    endpoint->copies = copy->next;
    free(copy);
  }
}
