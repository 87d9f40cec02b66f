// Takes libfabric's place in ENCORE_LIBFABRIC. It poses as a provider of special hardware, carries the data over the
// real library's TCP on loopback, and ends the process with a line on stderr when that provider's rules are broken.
// It has only the calls that Encore makes.
#pragma once

#include <rdma/fabric.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <stdbool.h>

typedef struct {
  const char* name;
  uint64_t mode;
  int mr_mode;
  uint32_t address_format;
  int tag_bits;
  size_t message_bytes, sends;
  int endpoints;  // that a process may have at a time
} Profile;

// Each object that the caller sees begins with libfabric's own struct.
typedef struct {
  struct fid_domain outer;
  struct fid_domain* inner;
  struct Region* regions;
  int children;
  _Atomic bool is_entered;
} Domain;

typedef struct {
  struct fid_cq outer;
  struct fid_cq* inner;
  Domain* domain;
  struct Endpoint* endpoint;
  bool has_had_endpoint;
} Queue;

typedef struct Endpoint {
  struct fid_ep outer;
  struct fid_ep* inner;
  Domain* domain;
  struct Posting* postings;
  struct Copy* copies;
  Queue* queue;
  size_t sends;
  bool is_closing;  // it has refused to close
} Endpoint;

typedef struct Region {
  struct fid_mr outer;
  struct Region* next;
  Domain* domain;
  Endpoint* endpoint;
  const char *begin, *end;
  uint64_t access;
  bool is_enabled;
} Region;

// What was seen. It is printed at exit, so that a test can tell that the checker had something to check.
typedef struct {
  long packets, tagged, regions, refusals, copies;
} Tally;

// library.c
extern const Profile* profile;
extern struct fi_info* inner_info;
extern Tally tally;
void require(bool condition, const char* rule);

// objects.c
extern Endpoint* open_endpoints[2];  // null where there is none
struct fid_fabric* wrap_fabric(struct fid_fabric* inner);

// regions.c
extern struct fi_ops_mr region_calls;
const Region* check_buffer(Endpoint* endpoint, const void* buffer, size_t bytes, void* descriptor, uint64_t access);

// postings.c
extern struct fi_ops_msg message_calls;
extern struct fi_ops_tagged tagged_calls;
extern struct fi_ops_cq queue_calls;
bool is_in_use(const Region* region, const Endpoint* endpoint);
void forget_postings(Endpoint* endpoint);

// mischief.c
void make_mischief(Endpoint* endpoint, const void* packet, size_t bytes, fi_addr_t to);
void forget_copies(Endpoint* endpoint);
