// Sends itself a message through the checker's strictest provider, and makes the mistakes that are named.
// Usage: misuse CHECKER [MISTAKE...]   Each mistake is made in a child, whose status follows its complaint on stderr.
#include <dlfcn.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECKERS(name) ((__typeof__(name)*)dlsym(checker, #name))
#define MUST(call) ((call) == 0 ? (void)0 : (fprintf(stderr, "failed: %s\n", #call), _exit(1)))

enum { BYTES = 2 << 20, SHORT = 4096 };

static void* checker;
static const char* mistake = "";
static struct fid_domain* domain;
static struct fid_cq* queue;
static struct fid_ep* endpoint;

static int makes(const char* name) { return strcmp(mistake, name) == 0; }

static struct fi_info* ask(void) {
  struct fi_info *hints = CHECKERS(fi_dupinfo)(NULL), *info;
  hints->caps = FI_TAGGED | (makes("rma") ? FI_RMA : 0);
  hints->mode = makes("mode_not_offered") ? 0 : FI_CONTEXT2 | (makes("prefix") ? FI_MSG_PREFIX : 0);
  hints->domain_attr->mr_mode = FI_MR_ALLOCATED | FI_MR_ENDPOINT | (makes("mr_mode_not_offered") ? 0 : FI_MR_LOCAL);
  hints->fabric_attr->prov_name = strdup("strict");
  MUST(CHECKERS(fi_getinfo)(FI_VERSION(1, 17), NULL, NULL, 0, hints, &info));
  return info;
}

static fi_addr_t open_endpoint(struct fi_info* info) {
  struct fid_fabric* fabric;
  struct fid_av* addresses;
  MUST(CHECKERS(fi_fabric)(info->fabric_attr, &fabric, NULL));
  MUST(fi_domain(fabric, info, &domain, NULL));
  MUST(fi_cq_open(domain, &(struct fi_cq_attr){.format = FI_CQ_FORMAT_MSG}, &queue, NULL));
  MUST(fi_av_open(domain, &(struct fi_av_attr){.type = FI_AV_TABLE}, &addresses, NULL));
  MUST(fi_endpoint(domain, info, &endpoint, NULL));
  MUST(fi_ep_bind(endpoint, &addresses->fid, 0));
  MUST(fi_ep_bind(endpoint, &queue->fid, FI_TRANSMIT | FI_RECV));
  MUST(fi_enable(endpoint));
  uint64_t name[FI_NAME_MAX];
  fi_addr_t self;
  MUST(fi_getname(&endpoint->fid, name, &(size_t){sizeof name}));
  MUST(fi_av_insert(addresses, name, 1, &self, 0, NULL) - 1);
  return self;
}

static struct fid_mr* enrol(char* memory, uint64_t access, uint64_t key) {
  struct fid_mr* region;
  MUST(fi_mr_reg(domain, memory, BYTES, access, makes("offset"), key, 0, &region, NULL));
  if (!makes("unbound")) MUST(fi_mr_bind(region, &endpoint->fid, 0));
  if (!makes("not_enabled")) MUST(fi_mr_enable(region));
  return region;
}

static void talk_to_self(void) {
  const fi_addr_t self = open_endpoint(ask());
  char* out = mmap(NULL, 2 * (size_t)BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char* in = out + BYTES;
  out[0] = 'x';
  if (makes("unmapped")) munmap(in, SHORT);
  struct fid_mr* sending = enrol(out, makes("wrong_access") ? FI_RECV : FI_SEND, 1);
  struct fid_mr* receiving = enrol(in, FI_RECV, makes("same_key") ? 1 : 2);
  struct fi_context2 contexts[2];
  void* second = makes("short_context") ? (void*)&contexts[0].internal[4] : &contexts[1];
  const uint64_t tag = makes("long_tag") ? UINT64_MAX : 7;
  void* descriptor = makes("unregistered") ? NULL : fi_mr_desc(makes("other_region") ? sending : receiving);
  MUST(fi_trecv(endpoint, in, BYTES, descriptor, FI_ADDR_UNSPEC, tag, 0, makes("no_context") ? NULL : contexts));
  if (makes("region_closed_early")) fi_close(&receiving->fid);
  struct fi_cq_msg_entry entry;
  const size_t bytes = makes("long_message") ? BYTES : SHORT;
  while (fi_tsend(endpoint, out, bytes, fi_mr_desc(sending), self, tag, second) == -FI_EAGAIN) {
    fi_cq_read(queue, &entry, 1);
  }
  if (makes("context_touched")) contexts[1].internal[7] = NULL;
  if (makes("buffer_touched")) out[0] = 'y';
  for (int completions = 0; completions < 2;) completions += fi_cq_read(queue, &entry, 1) == 1;
  MUST(in[0] - 'x');
  if (makes("unmapped_early")) munmap(out, SHORT);
  if (makes("domain_closed_early")) fi_close(&domain->fid);
  MUST(fi_close(&endpoint->fid) + FI_EBUSY);
  MUST(fi_close(&sending->fid) | fi_close(&receiving->fid) | fi_close(&endpoint->fid));
  if (makes("queue_read_late")) fi_cq_read(queue, &entry, 1);
}

int main(int argc, char** argv) {
  checker = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  MUST(!checker);
  ask();  // libfabric starts slowly, so the children share that
  for (int i = 2, status; i < argc; i++) {
    mistake = argv[i];
    if (fork() == 0) talk_to_self(), _exit(0);
    wait(&status);
    fprintf(stderr, "%s: %d\n", mistake, WIFEXITED(status) ? WEXITSTATUS(status) : -1);
  }
  _exit(0);
}
