// Registered memory, and the rules of the FI_MR_ bits. TCP needs none, so the real library sees no region.
#include <rdma/fi_errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "checker.h"

static void require_mapped(const Region* region) {
  if (!(profile->mr_mode & FI_MR_ALLOCATED)) return;
  const char* page = region->begin - (uintptr_t)region->begin % getpagesize();
  require(msync((void*)page, region->end - page, MS_ASYNC) == 0, "FI_MR_ALLOCATED: a region's memory is mapped");
}

static int close_region(struct fid* fid) {
  Region* region = (Region*)fid;
  require_mapped(region);
  for (int i = 0; i < 2; i++) {
    const Endpoint* endpoint = open_endpoints[i];
    require(!endpoint || endpoint->is_closing || !is_in_use(region, endpoint), "a region outlasts its operations");
  }
  Region** link = &region->domain->regions;
  while (*link != region) link = &(*link)->next;
  *link = region->next;
  free(region);
  return 0;
}

static int bind_region(struct fid* fid, struct fid* other, uint64_t flags) {
  require((profile->mr_mode & FI_MR_ENDPOINT) && other->fclass == FI_CLASS_EP && !flags,
          "a region is bound only under FI_MR_ENDPOINT, and to an endpoint");
  ((Region*)fid)->endpoint = (Endpoint*)other;
  return 0;
}

static int control_region(struct fid* fid, int command, void* argument) {
  (void)argument;
  Region* region = (Region*)fid;
  require(command == FI_ENABLE && region->endpoint, "FI_MR_ENDPOINT: a region is bound before it is enabled");
  region->is_enabled = true;
  return 0;
}

static int open_region(struct fid* parent, const void* memory, size_t bytes, uint64_t access, uint64_t offset,
                       uint64_t key, uint64_t flags, struct fid_mr** made, void* context) {
  static struct fi_ops calls = {.close = close_region, .bind = bind_region, .control = control_region};
  Domain* domain = (Domain*)parent;
  require(!offset && !flags && !(access & ~(FI_SEND | FI_RECV)), "FI_MR_VIRT_ADDR: no peer addresses a region");
  tally.regions++;
  if (profile->mr_mode & FI_MR_PROV_KEY) key = ~(uint64_t)tally.regions;
  for (const Region* other = domain->regions; other; other = other->next) {
    require(other->outer.key != key, "without FI_MR_PROV_KEY, each region has a key of its own");
  }
  Region* region = malloc(sizeof *region);
  *region = (Region){.outer = {{FI_CLASS_MR, context, &calls}, region, key},
                     .next = domain->regions,
                     .domain = domain,
                     .begin = memory,
                     .end = (const char*)memory + bytes,
                     .access = access};
  require_mapped(region);
  domain->regions = region;
  *made = &region->outer;
  return 0;
}

struct fi_ops_mr region_calls = {.reg = open_region};

const Region* check_buffer(Endpoint* endpoint, const void* buffer, size_t bytes, void* descriptor, uint64_t access) {
  if (!descriptor && !(profile->mr_mode & FI_MR_LOCAL)) return NULL;
  const Region* region = endpoint->domain->regions;
  while (region && region != descriptor) region = region->next;
  require(region, "FI_MR_LOCAL: a buffer has the descriptor of an open region");
  require(region->begin <= (const char*)buffer && (const char*)buffer + bytes <= region->end,
          "FI_MR_LOCAL: a buffer lies within its region");
  require(region->access & access, "FI_MR_LOCAL: a region allows the access");
  require(!(profile->mr_mode & FI_MR_ENDPOINT) || (region->endpoint == endpoint && region->is_enabled),
          "FI_MR_ENDPOINT: a region is bound to the endpoint and enabled");
  return region;
}
