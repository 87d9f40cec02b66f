// The functions that libfabric exports, and the providers that the checker poses as.
#include <dlfcn.h>
#include <limits.h>
#include <rdma/fi_errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "checker.h"

enum { BASIC = FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_VIRT_ADDR };

// The bits of the first four are the most that libfabric 2.6's providers ask of a reliable-datagram endpoint.
static const Profile profiles[] = {
    {"verbs;ofi_rxm", 0, BASIC | FI_MR_LOCAL, FI_SOCKADDR_IN, 64, 1 << 30, 256, 2},
    {"efa", FI_CONTEXT2, BASIC | FI_MR_LOCAL, FI_ADDR_EFA, 64, INT_MAX, 256, 2},
    {"psm3", FI_CONTEXT, 0, FI_ADDR_PSMX3, 60, INT_MAX, 256, 2},
    {"cxi", 0, FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT, FI_ADDR_CXI, 48, INT_MAX, 256, 2},
    {"strict", FI_CONTEXT2, FI_MR_ALLOCATED | FI_MR_LOCAL | FI_MR_ENDPOINT, FI_ADDR_CXI, 32, 1 << 20, 2, 2},
    {"small", FI_CONTEXT, BASIC | FI_MR_LOCAL, FI_ADDR_EFA, 64, 40 << 10, 16, 1},
    {"prefixed", FI_MSG_PREFIX, 0, FI_ADDR_EFA, 64, INT_MAX, 256, 2},
};

const Profile* profile;
struct fi_info* inner_info;
Tally tally;

static void* library;
#define REAL(name) ((__typeof__(name)*)dlsym(library, #name))

void require(bool condition, const char* rule) {
  if (condition) return;
  fprintf(stderr, "checker: violation: %s\n", rule);
  _exit(97);
}

__attribute__((constructor)) static void load(void) {
  const char* file = getenv("CHECKER_LIBFABRIC");
  library = dlopen(file && *file ? file : "libfabric.so.1", RTLD_NOW | RTLD_LOCAL);
  require(library, "the real libfabric is installed");
}

__attribute__((destructor)) static void print_tally(void) {
  if (!profile) return;
  fprintf(stderr, "checker: packets=%ld tagged=%ld regions=%ld refusals=%ld copies=%ld\n", tally.packets, tally.tagged,
          tally.regions, tally.refusals, tally.copies);
}

uint32_t fi_version(void) { return REAL(fi_version)(); }
const char* fi_strerror(int error) { return REAL(fi_strerror)(error); }
struct fi_info* fi_dupinfo(const struct fi_info* info) {
  return REAL(fi_dupinfo)(info);
}
void fi_freeinfo(struct fi_info* info) { REAL(fi_freeinfo)(info); }

static void find_tcp(uint32_t version) {
  struct fi_info* hints = fi_dupinfo(NULL);
  hints->caps = FI_MSG | FI_TAGGED;
  hints->ep_attr->type = FI_EP_RDM;
  hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
  hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
  const char* name = fi_version() < FI_VERSION(1, 18) ? "net" : "tcp";
  hints->fabric_attr->prov_name = strdup(name);
  REAL(fi_getinfo)(version, "127.0.0.1", NULL, FI_SOURCE, hints, &inner_info);
  while (inner_info && strcmp(inner_info->fabric_attr->prov_name, name) != 0) inner_info = inner_info->next;
  require(inner_info, "the real libfabric has TCP");
  fi_freeinfo(hints);
}

static const Profile* find_profile(const char* name) {
  for (const Profile* each = profiles; each < profiles + sizeof profiles / sizeof *profiles; each++) {
    if (strlen(name) == strcspn(each->name, ";") && strncmp(each->name, name, strlen(name)) == 0) return each;
  }
  return NULL;
}

int fi_getinfo(uint32_t version, const char* node, const char* service, uint64_t flags, const struct fi_info* hints,
               struct fi_info** info) {
  (void)service, (void)flags;
  const Profile* found = find_profile(hints->fabric_attr->prov_name);
  if (!found || (node && found->address_format != FI_SOCKADDR_IN)) return -FI_ENODATA;
  if ((found->mode & ~hints->mode) || (found->mr_mode & ~hints->domain_attr->mr_mode)) return -FI_ENODATA;
  // These would bring rules of their own: those of FI_MR_VIRT_ADDR, FI_MR_PROV_KEY and FI_RX_CQ_DATA, or a prefix.
  require(!(hints->caps & ~(FI_MSG | FI_TAGGED)) && !hints->domain_attr->cq_data_size, "only messages are asked for");
  require(!(hints->mode & FI_MSG_PREFIX), "FI_MSG_PREFIX is not offered");
  profile = found;
  if (!inner_info) find_tcp(version);
  struct fi_info* posed = *info = fi_dupinfo(inner_info);
  free(posed->fabric_attr->prov_name);
  posed->fabric_attr->prov_name = strdup(found->name);
  posed->mode = posed->tx_attr->mode = posed->rx_attr->mode = found->mode;
  posed->domain_attr->mr_mode = found->mr_mode;
  posed->addr_format = found->address_format;
  posed->ep_attr->mem_tag_format = UINT64_MAX >> (64 - found->tag_bits);
  posed->ep_attr->max_msg_size = found->message_bytes;
  posed->tx_attr->size = found->sends;
  return 0;
}

int fi_fabric(struct fi_fabric_attr* attributes, struct fid_fabric** fabric, void* context) {
  (void)attributes;
  const int error = REAL(fi_fabric)(inner_info->fabric_attr, fabric, context);
  if (!error) *fabric = wrap_fabric(*fabric);
  return error;
}
